#pragma once

#include "search/cluster/channel.h"

#include <sys/types.h>

namespace clew {

/// This program; in Python, the one that was installed with the package.
std::string clew_program();

/// The Python process that talks to Ray; see python/clew/cluster.py. It ends when its socket is closed.
class Driver {
public:
  /// With up to so many `workers`, or with 0 one for each CPU of the cluster. Throws `UserError`.
  Driver(const std::string& address, unsigned workers);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  /// Returns once it has reached the cluster, or `stop` is raised. Throws `UserError`.
  Channel connect(const StopFlag& stop) const;

private:
  int socket_ = -1;
  pid_t process_ = 0;
};

} // namespace clew

// Clew's C++ interface to networks: SEFL's builders, the importers, the queries and their reports, all in
// `clew::net`. See docs/sefl.md and docs/networks.md.
#pragma once

#include "base/error.h"
#include "net/import/folder.h"
#include "net/import/policy.h"
#include "net/import/sefl.h"
#include "net/models/catalog.h"
#include "net/models/forwarding.h"
#include "net/query/pcap.h"
#include "net/sefl/expr_parser.h"
#include "net/sefl/fields.h"
#include "report/network.h"

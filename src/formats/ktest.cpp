#include "formats/ktest.h"

#include "base/error.h"
#include "base/text.h"

namespace clew {
namespace {

constexpr std::string_view magic = "KTEST", old_magic = "BOUT\n";
constexpr uint32_t newest_version = 3;

void put_number(std::string& bytes, uint32_t number) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
}

void put_string(std::string& bytes, std::string_view text) {
  put_number(bytes, text.size());
  bytes += text;
}

struct Reader {
  std::string_view rest, name;

  std::string_view take(size_t size, std::string_view part) {
    if (size > rest.size())
      throw UserError("{} is a damaged .ktest file: it ends within {}", escaped(name), part);
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }
  uint32_t number(std::string_view part) {
    uint32_t number = 0;
    for (const unsigned char byte : take(4, part)) number = number << 8 | byte;
    return number;
  }
  std::string string(std::string_view part) { return std::string(take(number(part), part)); }
};

} // namespace

std::string write_ktest(const KTest& test) {
  std::string bytes(magic);
  put_number(bytes, newest_version);
  put_number(bytes, test.arguments.size());
  for (const std::string& argument : test.arguments) put_string(bytes, argument);
  // The number and length of symbolic arguments, which KLEE no longer uses.
  put_number(bytes, 0);
  put_number(bytes, 0);
  put_number(bytes, test.objects.size());
  for (const KTest::Object& object : test.objects) {
    put_string(bytes, object.name);
    put_string(bytes, object.bytes);
  }
  return bytes;
}

KTest read_ktest(std::string_view bytes, std::string_view name) {
  if (!bytes.starts_with(magic) && !bytes.starts_with(old_magic))
    throw UserError("{} is not a .ktest file: it does not start with {}", escaped(name), magic);
  Reader reader{bytes.substr(magic.size()), name};
  const uint32_t version = reader.number("its header");
  if (version > newest_version)
    throw UserError("{} is a .ktest file of version {}, and Clew reads up to version {}", escaped(name),
                    version, newest_version);
  KTest test;
  for (uint32_t left = reader.number("its header"); left > 0; --left)
    test.arguments.push_back(reader.string("an argument"));
  if (version >= 2) reader.take(8, "its header");
  for (uint32_t left = reader.number("its header"); left > 0; --left)
    test.objects.push_back({reader.string("an object's name"), reader.string("an object")});
  if (!reader.rest.empty())
    throw UserError("{} is a damaged .ktest file: it goes on after its last object", escaped(name));
  return test;
}

} // namespace clew

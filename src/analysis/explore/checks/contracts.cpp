#include "analysis/explore/checks/contracts.h"

#include <algorithm>

namespace clew {
namespace {

// r, w  is read or written in full, for as many bytes as n says, times m if there is one
// s     a string, which is read to its end
// t     a string, of which at most n bytes are read
// c     a string that is compared with the other, to the first difference, and for at most n bytes
// C     the same, but that case does not count
// h     a string that is searched for the byte k, or for the string s; H is n bytes of any kind
// p, P  a string that is read while its bytes are in the string s, or while they are not
// i     a number, in the base x if there is one
// l     a wide string, of which at most n characters are read
// b     at least its first byte is read, unless n is 0
// d     is written for as far as the function comes; a is first read as a string
// f, g  the format of a printf or a scanf; v is that of a vprintf
// !     the text of an assertion that has failed
constexpr Contract table[] = {{"memcpy", "wrn"},
                              {"memmove", "wrn"},
                              {"mempcpy", "wrn"},
                              {"memset", "w-n"},
                              {"bzero", "wn"},
                              {"explicit_bzero", "wn"},
                              {"memcmp", "rrn"},
                              {"bcmp", "rrn"},
                              {"memchr", "Hkn"},
                              {"memrchr", "r-n"},
                              {"strlen", "s"},
                              {"strnlen", "tn"},
                              {"strdup", "s"},
                              {"strndup", "tn"},
                              {"strcpy", "ds"},
                              {"stpcpy", "ds"},
                              {"strncpy", "wtn"},
                              {"stpncpy", "wtn"},
                              {"strcat", "as"},
                              {"strncat", "atn"},
                              {"strcmp", "cc"},
                              {"strncmp", "ccn"},
                              {"strcasecmp", "CC"},
                              {"strncasecmp", "CCn"},
                              {"strchr", "hk"},
                              {"strchrnul", "hk"},
                              {"strrchr", "s"},
                              {"strstr", "hs"},
                              {"strspn", "ps"},
                              {"strcspn", "Ps"},
                              {"strpbrk", "Ps"},
                              {"strtok", "Ps"},
                              {"strtok_r", "Ps"},
                              {"strcoll", "cc"},
                              {"atoi", "i"},
                              {"atol", "i"},
                              {"atoll", "i"},
                              {"atof", "i"},
                              {"strtol", "i-x"},
                              {"strtoll", "i-x"},
                              {"strtoul", "i-x"},
                              {"strtoull", "i-x"},
                              {"strtod", "i"},
                              {"strtof", "i"},
                              {"wcslen", "l"},
                              {"wcscpy", "dl"},
                              {"wcsncpy", "dln"},
                              {"wcscat", "dl"},
                              {"wcsncat", "dln"},
                              {"wmemset", "d"},
                              {"wmemcpy", "dbn"},
                              {"puts", "s"},
                              {"fputs", "s"},
                              {"fwrite", "rnm"},
                              {"write", "-rn"},
                              {"send", "-rn"},
                              {"fopen", "ss"},
                              {"open", "s"},
                              {"gets", "d"},
                              {"fgets", "d"},
                              {"fread", "d"},
                              {"read", "-d"},
                              {"pread", "-d"},
                              {"recv", "-d"},
                              {"recvfrom", "-d"},
                              {"getcwd", "d"},
                              {"readlink", "sd"},
                              {"realpath", "sd"},
                              {"gethostname", "d"},
                              {"strftime", "d-s"},
                              {"inet_ntop", "--d"},
                              {"getenv", "s"},
                              {"perror", "s"},
                              {"printf", "f"},
                              {"fprintf", "-f"},
                              {"dprintf", "-f"},
                              {"sprintf", "df"},
                              {"snprintf", "d-f"},
                              {"syslog", "-f"},
                              {"asprintf", "-f"},
                              {"warn", "f"},
                              {"warnx", "f"},
                              {"err", "-f"},
                              {"errx", "-f"},
                              {"__printf_chk", "-f"},
                              {"__fprintf_chk", "--f"},
                              {"__sprintf_chk", "d--f"},
                              {"__snprintf_chk", "d---f"},
                              {"vprintf", "v"},
                              {"vfprintf", "-v"},
                              {"vsprintf", "dv"},
                              {"vasprintf", "-v"},
                              {"vsyslog", "-v"},
                              {"vsnprintf", "d-v"},
                              {"scanf", "g"},
                              {"fscanf", "-g"},
                              {"sscanf", "sg"},
                              {"__memcpy_chk", "wrn"},
                              {"__memmove_chk", "wrn"},
                              {"__strcpy_chk", "ds"},
                              {"__strncpy_chk", "wtn"},
                              {"__strcat_chk", "as"},
                              {"__fgets_chk", "d"},
                              {"__fread_chk", "d"},
                              {"__read_chk", "-d"},
                              {"__vfprintf_chk", "--v"},
                              {"__vsnprintf_chk", "d---v"},
                              {"fgets_unlocked", "d"},
                              {"fread_unlocked", "d"},
                              {"fputs_unlocked", "s"},
                              {"fwrite_unlocked", "rnm"},
                              {"_ZNSi7getlineEPcl", "-d"},
                              {"_ZNSi7getlineEPclc", "-d"},
                              {"_ZNSi4readEPcl", "-d"},
                              {"__assert_fail", "!"}};

} // namespace

std::span<const Contract> contracts() { return table; }

bool serves_cxx_library(const Contract& contract) {
  constexpr std::string_view functions[] = {"memcpy", "memmove", "strlen", "fwrite"};
  return std::ranges::count(functions, contract.function) != 0;
}

} // namespace clew

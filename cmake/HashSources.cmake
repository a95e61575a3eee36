# Writes OUTPUT, a header that defines CLEW_SOURCE_HASH as a hash of SALT and the files SOURCES.
set(hash ${SALT})
foreach(source ${SOURCES})
  file(SHA256 ${source} next)
  string(SHA256 hash ${hash}${next})
endforeach()
string(SUBSTRING ${hash} 0 16 hash)
file(WRITE ${OUTPUT} "#define CLEW_SOURCE_HASH 0x${hash}ULL\n")

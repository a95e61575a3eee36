"""Files."""

from clew.storage import file as file
from clew.storage.file import SimFile as SimFile
from clew.storage.file import SimFileStream as SimFileStream
from clew.storage.file import SimPackets as SimPackets
from clew.storage.file import SimPacketsStream as SimPacketsStream

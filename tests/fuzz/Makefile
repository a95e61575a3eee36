# Only the parsers are compiled again, with sanitizers and coverage. What they call comes from the ordinary build.
BUILD ?= build
OUT := $(BUILD)-fuzz

PARSERS := $(wildcard $(addprefix src/, base/*.cpp loader/*.cpp \
  net/text/*.cpp net/sefl/*.cpp net/import/*.cpp net/import/*/*.cpp net/models/catalog.cpp \
  formats/compact_trace.cpp formats/ktest.cpp formats/streams.cpp formats/trace.cpp \
  os/firmware/cortex_m.cpp os/firmware/firmware_image.cpp report/saved_fields.cpp \
  $(addprefix analysis/, conditions/parser.cpp conditions/scanner.cpp drivers/module_object.cpp \
    select/contracts.cpp stability/trace_file.cpp symbol_file.cpp vm/snapshot.cpp vm/linux/btf.cpp \
    vm/linux/images.cpp vm/qemu/devices.cpp vm/qemu/migration.cpp) \
  $(addprefix search/store/, journal.cpp route_tree.cpp stock.cpp term_packing.cpp)))
SOURCES := $(filter-out src/loader/disassembly.cpp, $(PARSERS)) tests/fuzz/targets.cpp
OBJECTS := $(SOURCES:%.cpp=$(OUT)/%.o)
LAYERS := $(wildcard $(BUILD)/src/*/libclew_*.a)
VEX := $(abspath $(BUILD)/lib/clew)

COMPILER := clang++-22 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FLAGS := -std=c++20 -O1 -gline-tables-only -w -D_GLIBCXX_ASSERTIONS -Isrc

$(OUT)/fuzz: $(OBJECTS) $(LAYERS)
	$(COMPILER) -fuse-ld=mold -o $@ $^ $(VEX)/clew_vex.so -Wl,-rpath,$(VEX) -lcadical -lelf -lfmt

$(OUT)/%.o: %.cpp
	@mkdir -p $(@D)
	ccache $(COMPILER) $(FLAGS) -MMD -MP -c $< -o $@

-include $(OBJECTS:.o=.d)

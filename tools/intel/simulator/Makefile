# install.py runs this in the folder that gets the library. DRIVER is where Intel's driver lies.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
OBJECTS := $(patsubst $(HERE)%.cpp,%.o,$(wildcard $(HERE)*.cpp))

# The simulated machine's integers wrap, and its floats follow the rounding mode of the moment.
FLAGS := -std=c++20 -O2 -ftree-vectorize -fvect-cost-model=dynamic -march=native -fPIC -Wall \
  -fwrapv -frounding-math -ffp-contract=off -fno-strict-aliasing -fvisibility=hidden

# Intel's driver must stay linked, though nothing here names it: see layer.cpp.
libsimulator.so: $(OBJECTS)
	g++ -shared $^ -o $@ -Wl,--no-as-needed,--allow-shlib-undefined $(DRIVER)/lib/libze_intel_gpu.so.1

%.o: $(HERE)%.cpp $(wildcard $(HERE)*.hpp) $(HERE)Makefile
	g++ $(FLAGS) -isystem $(DRIVER)/include -c $< -o $@

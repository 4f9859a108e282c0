// Has a copy of the capture library, as does the shared library that it calls.

#include <assay/capture.h>

extern "C" void Work();

int main() {
  ASSAY_ZONE("in the program");
  Work();
}

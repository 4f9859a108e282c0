// A library with the capture library inside it.

#include <assay/capture.h>

extern "C" void Work() { ASSAY_ZONE("in the plugin"); }

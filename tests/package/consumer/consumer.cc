// Records itself, and then asks the library what it did.
#include <assay/capture.h>
#include <assay/session.h>

#include <iostream>

int main() {
  ASSAY_START("self.pftrace", nullptr);
  { ASSAY_ZONE("consumed"); }
  ASSAY_STOP();
  try {
    assay::Session session = assay::Session::Open("self.pftrace", {.details = true});
    assay::WriteCsv(session.Query("select name from slice"), [](std::string_view text) { std::cout << text; });
    assay::Session::Open("absent");
  } catch (const assay::Error& error) {
    std::cout << error.what() << '\n';
  }
}

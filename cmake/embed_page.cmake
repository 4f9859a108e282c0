# A script: turns the files in the folder `bundle` into page.cc there.
file(READ ${bundle}/index.html html)
file(READ ${bundle}/viewer.js script)
file(READ ${bundle}/viewer.css style)
file(WRITE ${bundle}/page.cc "#include \"server/page.h\"
const std::string_view assay::server::kPageHtml = R\"embedded(${html})embedded\";
const std::string_view assay::server::kPageScript = R\"embedded(${script})embedded\";
const std::string_view assay::server::kPageStyle = R\"embedded(${style})embedded\";
")

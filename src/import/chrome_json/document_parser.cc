#include "import/chrome_json/document_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace assay::chrome_json {

namespace {

enum class ObjectKind : uint8_t { kEvent, kDocument, kNeither, kMalformed, kCut };

// Its keys tell an event from a document, so it is read up to the first that does. Among events, only one key is
// taken to mean a document.
ObjectKind Classify(std::string_view object, bool is_among_events) {
  JsonScanner scanner(object);
  std::optional<ObjectKind> kind;
  bool has_time = false;
  const bool is_whole = scanner.ReadItems([&] {
    JsonValue item;
    if (!scanner.ReadKey(item)) return false;
    if (item.raw() == "ph") kind = ObjectKind::kEvent;
    has_time |= item.raw() == "ts";
    if (is_among_events ? item.raw() == "traceEvents" : IsDocumentKey(item.raw())) kind = ObjectKind::kDocument;
    return !kind && scanner.ReadValue(item);
  });
  if (is_whole && has_time) return ObjectKind::kEvent;
  return kind.value_or(is_whole ? ObjectKind::kNeither : scanner.is_cut() ? ObjectKind::kCut : ObjectKind::kMalformed);
}

}  // namespace

size_t DocumentParser::Parse(std::string_view text, bool is_last) {
  at_ = text.data();
  end_ = text.data() + text.size();
  is_last_ = is_last;
  while (at_ != end_ && Step() == Outcome::kGoOn) {
  }
  if (is_last) Finish();
  return static_cast<size_t>(at_ - text.data());
}

bool DocumentParser::AcceptRun(Separator separator) {
  const bool in_array = container_ == Container::kEvents && separator == Separator::kComma && after_comma_;
  const bool among_bare_events = container_ == Container::kNone && is_bare_;
  if (recovery_ || (!in_array && !among_bare_events)) return false;
  saw_trace_ = true;
  EndItem();
  return true;
}

void DocumentParser::Take(const char* end, uint64_t& account) {
  account += static_cast<uint64_t>(end - at_);
  at_ = end;
}

DocumentParser::Outcome DocumentParser::Step() {
  if (recovery_) return Recover();
  Take(std::find_if_not(at_, end_, [](char c) { return IsJsonSpace(c); }), ledger().bytes.decoded);
  if (at_ == end_) return Outcome::kNeedMore;
  if (container_ == Container::kNone) return ParseOutside();

  if (*at_ == ',') {
    if (after_comma_ || !has_items_) NoteLooseSyntax("a comma follows no item");
    after_comma_ = true;
    Take(at_ + 1, ledger().bytes.decoded);
    return Outcome::kGoOn;
  }
  if (*at_ == (container_ == Container::kEvents || container_ == Container::kSamples ? ']' : '}')) {
    if (after_comma_ && has_items_) NoteLooseSyntax("a comma comes before the closing bracket");
    Close();
    return Outcome::kGoOn;
  }

  if (*at_ == '"' && container_ != Container::kDocument) {
    const std::optional<bool> has_left = StartsWithDocumentKey(rest(), is_last_);
    if (!has_left) return Outcome::kNeedMore;
    if (*has_left) {
      container_ = Container::kDocument;
      return DamageUpTo(at_, "a closing bracket is missing before this key");
    }
  }

  const Place start = place();
  const bool lacks_comma = has_items_ && !after_comma_;
  const Outcome outcome = container_ == Container::kEvents     ? ParseEvent(Separator::kComma)
                          : container_ == Container::kDocument ? ParseMember()
                          : container_ == Container::kSamples  ? ParseSample()
                                                               : ParseFrame();
  if (lacks_comma && outcome == Outcome::kGoOn && !recovery_) {
    ledger().findings.Add(Code::kLooseSyntax, start, [] { return "no comma comes before this item"; });
  }
  return outcome;
}

DocumentParser::Outcome DocumentParser::ParseOutside() {
  if (*at_ == '{') return ParseTopObject();
  if (*at_ == '[') {
    OpenDocument(Container::kEvents);
  } else if (*at_ == ',' && is_bare_) {
    Take(at_ + 1, ledger().bytes.decoded);
  } else if (rest().starts_with(kByteOrderMark)) {
    Take(at_ + kByteOrderMark.size(), ledger().bytes.decoded);
  } else if (kByteOrderMark.starts_with(rest())) {
    return Outcome::kNeedMore;
  } else {
    return Damage(at_, documents_ > 0 ? "the end of the file" : "'{' or '['");
  }
  return Outcome::kGoOn;
}

DocumentParser::Outcome DocumentParser::ParseTopObject() {
  const ObjectKind kind = Classify(rest(), is_bare_);
  if (kind == ObjectKind::kCut && !is_last_) return Outcome::kNeedMore;
  if (kind == ObjectKind::kEvent || (is_bare_ && kind != ObjectKind::kDocument)) {
    is_bare_ = true;
    return ParseEvent(Separator::kSpace);
  }
  saw_other_ |= kind == ObjectKind::kNeither;
  OpenDocument(Container::kDocument);
  return Outcome::kGoOn;
}

DocumentParser::Outcome DocumentParser::ParseEvent(Separator separator) {
  if (const char* const end = reader_.ReadRun(at_, separator); end != at_) {
    at_ = end;  // The reader has counted these bytes.
    saw_trace_ = true;
    EndItem();
    return Outcome::kGoOn;
  }

  if (StartsAgain()) return Outcome::kGoOn;

  JsonScanner scanner(rest());
  JsonValue element;
  if (!scanner.ReadValue(element)) return Fail(scanner);

  ++ledger().records.read;
  if (IsEmptyObject(element)) {
    ledger().Skip("empty objects", {.records = 1, .bytes = element.size});
    at_ = scanner.position();
  } else {
    saw_other_ = true;
    ++ledger().records.rejected;
    ledger().findings.Add(Code::kBadRecord, place(), [&] { return Excerpt({at_, scanner.position()}) + " has no ph"; });
    Take(scanner.position(), ledger().bytes.damaged);
  }
  EndItem();
  return Outcome::kGoOn;
}

// A writer that was killed, or that never closes its array, may have started again in the same file.
bool DocumentParser::StartsAgain() {
  JsonScanner inside(rest().substr(1));
  const bool is_array = *at_ == '[' && inside.SkipSpace() && *inside.position() == '{';
  if (!is_array && (*at_ != '{' || Classify(rest(), true) != ObjectKind::kDocument)) return false;
  if (is_array && in_object_) {
    DamageUpTo(at_ + 1, "a stray '[' stands among the events");
    return true;
  }
  if (in_object_) ledger().findings.Add(Code::kTruncated, place(), [] { return "another document starts here"; });
  OpenDocument(is_array ? Container::kEvents : Container::kDocument);
  return true;
}

DocumentParser::Outcome DocumentParser::ParseMember() {
  JsonScanner scanner(rest());
  JsonValue key;
  if (!scanner.ReadKey(key) || !scanner.SkipSpace()) return Fail(scanner);
  const std::string name = key.Text();
  const char first = *scanner.position();
  saw_trace_ |= name == "traceEvents" || name == "stackFrames" || name == "systemTraceEvents";

  const Container inner = name == "traceEvents" && first == '['   ? Container::kEvents
                          : name == "samples" && first == '['     ? Container::kSamples
                          : name == "stackFrames" && first == '{' ? Container::kFrames
                                                                  : Container::kNone;
  if (inner != Container::kNone) {
    Take(scanner.position(), ledger().bytes.decoded);
    Open(inner);
    return Outcome::kGoOn;
  }
  if (name == "traceEvents" && first != 'n') return Damage(scanner.position(), "an array of events");

  JsonValue value;
  if (!scanner.ReadValue(value)) return Fail(scanner);
  // A value that takes the document's last brace has lost one of its own.
  if (JsonScanner after({scanner.position(), end_}); !after.SkipSpace()) {
    if (!is_last_) return Outcome::kNeedMore;
    if (ReleaseSwallowed(scanner.position())) return Outcome::kGoOn;
  }
  ReportOddities(scanner.oddities(), reader_.OffsetOf(at_), Excerpt(name), ledger().findings);
  if (metadata_.AddDocumentKey(name, value, reader_.OffsetOf(at_), ledger())) {
    Take(scanner.position(), ledger().bytes.decoded);
  } else {
    ledger().Skip("the key " + Excerpt(name), {.bytes = static_cast<uint64_t>(scanner.position() - at_)});
    at_ = scanner.position();
  }
  EndItem();
  return Outcome::kGoOn;
}

DocumentParser::Outcome DocumentParser::ParseSample() {
  if (*at_ != '{') return Damage(at_, "a sample");
  JsonScanner scanner(rest());
  const Event* sample = reader_.ReadObject(scanner);
  if (sample == nullptr) return Fail(scanner);
  if (!sample->HasAny(Key::kTs) && ReleaseSwallowed(scanner.position())) return Outcome::kGoOn;
  if (sample->HasAny(Key::kPh) && !sample->HasAny(Key::kSf))
    return DamageUpTo(at_, "an event stands among the samples");
  ReportOddities(scanner.oddities(), sample->origin, "a sample", ledger().findings);
  Take(scanner.position(),
       samples_.AddSample(*sample, ledger().findings) ? ledger().bytes.decoded : ledger().bytes.damaged);
  EndItem();
  return Outcome::kGoOn;
}

DocumentParser::Outcome DocumentParser::ParseFrame() {
  JsonScanner scanner(rest());
  JsonValue id;
  JsonValue frame;
  if (!scanner.ReadKey(id) || !scanner.ReadValue(frame)) return Fail(scanner);
  if (frame.kind != JsonKind::kObject) return Damage(scanner.position(), "a stack frame");
  ReportOddities(scanner.oddities(), reader_.OffsetOf(at_), "a stack frame", ledger().findings);
  samples_.AddFrame(id, frame, reader_.OffsetOf(at_));
  Take(scanner.position(), ledger().bytes.decoded);
  EndItem();
  return Outcome::kGoOn;
}

void DocumentParser::OpenDocument(Container container) {
  if (documents_++ > 0 || is_bare_) {
    ledger().findings.Add(Code::kMultipleDocuments, place(),
                          [] { return "its events were added, with their times as written"; });
  }
  is_bare_ = false;
  in_object_ = container == Container::kDocument;
  samples_.StartDocument(reader_.OffsetOf(at_));
  Open(container);
}

void DocumentParser::Open(Container container) {
  container_ = container;
  has_items_ = false;
  after_comma_ = false;
  Take(at_ + 1, ledger().bytes.decoded);
}

void DocumentParser::Close() {
  container_ = container_ != Container::kDocument && in_object_ ? Container::kDocument : Container::kNone;
  EndItem();
  Take(at_ + 1, ledger().bytes.decoded);
}

void DocumentParser::EndItem() {
  has_items_ = true;
  after_comma_ = false;
}

void DocumentParser::NoteLooseSyntax(std::string_view detail) {
  ledger().findings.Add(Code::kLooseSyntax, place(), [&] { return detail; });
}

DocumentParser::Outcome DocumentParser::Fail(const JsonScanner& scanner) {
  if (scanner.is_cut() && !is_last_) return Outcome::kNeedMore;
  if (ReleaseSwallowed(scanner.position())) return Outcome::kGoOn;
  return scanner.is_cut() ? Outcome::kNeedMore : Damage(scanner.position(), scanner.expected());
}

bool DocumentParser::ReleaseSwallowed(const char* item_end) {
  // Each such item reads on to the end of the file, so a file full of them needs a bound to stay linear.
  constexpr uint64_t kMostPasses = 16;
  if (bytes_read_again_ > kMostPasses * reader_.OffsetOf(item_end)) return false;
  const char* const swallowed = FindSwallowed({at_, item_end});
  if (swallowed == nullptr) return false;
  bytes_read_again_ += static_cast<uint64_t>(item_end - swallowed);
  DamageUpTo(swallowed, "this item is not closed before the next begins");
  if (*swallowed == '"') recovery_.emplace(Container::kDocument);
  return true;
}

DocumentParser::Outcome DocumentParser::Damage(const char* error, std::string_view expected) {
  // An event where a key should be is whole, and is where the search starts.
  const bool may_be_event = *at_ == '{' && container_ != Container::kEvents && error == at_;
  return DamageUpTo(
      may_be_event ? at_ : Recovery::SearchStart(at_, error),
      fmt::format("expected {} at byte {}, but found {}", expected, reader_.OffsetOf(error), Excerpt({error, 1})));
}

DocumentParser::Outcome DocumentParser::DamageUpTo(const char* search_start, std::string_view detail) {
  saw_other_ = true;
  if (HoldsRecords()) {
    ++ledger().records.read;
    ++ledger().records.rejected;
  }
  ledger().findings.Add(Code::kMalformed, place(), [&] { return detail; });
  recovery_.emplace(container_);
  Take(search_start, ledger().bytes.damaged);
  return Outcome::kGoOn;
}

DocumentParser::Outcome DocumentParser::Recover() {
  using Kind = Recovery::Restart::Kind;
  const Recovery::Restart restart = recovery_.value().Search(rest(), is_last_);
  Take(restart.at, ledger().bytes.damaged);
  if (restart.kind == Kind::kUndecided) return Outcome::kNeedMore;

  recovery_.reset();
  has_items_ = true;
  after_comma_ = restart.kind != Kind::kArrayEnd;
  if (restart.kind == Kind::kKey) {
    container_ = Container::kDocument;
    in_object_ = true;
  } else if (restart.kind == Kind::kDocument) {
    OpenDocument(Container::kDocument);
  } else if (restart.kind == Kind::kEvent && container_ == Container::kNone) {
    is_bare_ = true;
  } else if (restart.kind == Kind::kEvent) {
    container_ = Container::kEvents;
  }
  return Outcome::kGoOn;
}

void DocumentParser::Finish() {
  const size_t fragment = rest().size();
  if (recovery_ || (fragment == 0 && container_ == Container::kNone)) return;
  if (fragment == 0 && !in_object_) {
    ledger().findings.Add(Code::kUnclosedArray, place(), [] { return "every event in it is whole"; });
    return;
  }
  const bool is_record = fragment > 0 && HoldsRecords();
  if (is_record) {
    ++ledger().records.read;
    ++ledger().records.rejected;
  }
  ledger().findings.Add(Code::kTruncated, place(), [&] {
    if (fragment == 0) return std::string("it ends here, and the document is not closed");
    return fmt::format("it ends {} into this {}", Counted(fragment, "byte"), is_record ? "event" : "item");
  });
  Take(end_, ledger().bytes.damaged);
}

}  // namespace assay::chrome_json

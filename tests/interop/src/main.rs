//! Katra's own writer, profiler and verifier as a program, for Assay to be compared with.

use std::error::Error;
use std::io;
use std::path::Path;
use std::thread;

use katra_core::{CaptureOptions, D3d12Call, EmitOpts, EventKind, Payload, Phase, Scope};
use katra_prof::{ProfConfig, Profiler, SinkKind};
use katra_trace::{TraceHeader, TraceReader, TraceRecord, TraceWriter, default_header, verify};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

type Outcome = Result<Value, Box<dyn Error>>;

/// Every variant that the crate has, found by decoding each index in turn. Their fields are zero.
fn variants<T: DeserializeOwned>() -> Vec<T> {
    (0u32..).map_while(|index| bincode::deserialize(&[&index.to_le_bytes()[..], &[0; 64]].concat()).ok()).collect()
}

fn vocabulary() -> Outcome {
    let mut kinds: Vec<EventKind> = variants();
    kinds.extend(variants::<D3d12Call>().into_iter().skip(1).map(EventKind::D3d12));
    let graph_kinds: Vec<_> = kinds.iter().filter(|kind| verify::is_graph_kind(**kind)).collect();
    Ok(json!({
        "header": default_header("interop", &CaptureOptions::default(), Vec::new()),
        "scopes": variants::<Scope>(),
        "phases": variants::<Phase>(),
        "kinds": kinds,
        "graph_kinds": graph_kinds,
        "payloads": variants::<Payload>(),
    }))
}

/// Standard input has the header and the records, as a pair in JSON.
fn write(path: &Path) -> Outcome {
    let (header, records): (TraceHeader, Vec<TraceRecord>) = serde_json::from_reader(io::stdin().lock())?;
    let mut writer = TraceWriter::create(path, &header)?;
    records.iter().try_for_each(|record| writer.write(record))?;
    writer.close()?;
    Ok(json!(records.len()))
}

fn read(path: &Path) -> Outcome {
    let mut reader = TraceReader::open(path)?;
    let mut records = Vec::new();
    while let Some(record) = reader.next_record()? {
        records.push(record);
    }
    Ok(json!([reader.header()?, records]))
}

fn check(path: &Path) -> Outcome {
    let report = verify::verify(&mut TraceReader::open(path)?);
    let errors: Vec<_> = report.issues.iter().filter(|issue| issue.is_error).map(|issue| &issue.message).collect();
    Ok(json!({
        "errors": errors,
        "event_count": report.event_count,
        "max_seq": report.max_seq,
        "unclosed_spans": report.unclosed_spans,
    }))
}

/// Spans, each of which holds an instant whose cause is the instant before it. Gives the last instant's seq.
fn record_chain(profiler: &Profiler, mut cause: Option<u64>) -> Option<u64> {
    for _ in 0..100 {
        let request = Some(profiler.new_request_id());
        let options = EmitOpts { causes: Vec::from_iter(cause), cost_estimate_ns: Some(10), ..EmitOpts::default() };
        cause = Some(profiler.with_span(Scope::Linux, EventKind::Syscall, request, || {
            profiler.emit_seq(Scope::Katra, EventKind::CacheHit, Phase::Instant, Payload::None, options)
        }));
    }
    cause
}

/// One chain of 300 instants, whose middle third is on another thread. That thread's buffer is written first.
fn profile(path: &Path) -> Outcome {
    let profiler = Profiler::new(ProfConfig { sink: SinkKind::File(path.into()), ..ProfConfig::default() })?;
    profiler.start()?;
    profiler.epoch_marker("chain");
    let cause = record_chain(&profiler, None);
    let cause = thread::scope(|scope| scope.spawn(|| record_chain(&profiler, cause)).join());
    record_chain(&profiler, cause.map_err(|_| "the second thread failed")?);
    Ok(json!(profiler.finish()?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let result = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["vocabulary"] => vocabulary(),
        ["write", path] => write(path.as_ref()),
        ["read", path] => read(path.as_ref()),
        ["verify", path] => check(path.as_ref()),
        ["profile", path] => profile(path.as_ref()),
        _ => Err("usage: katra-peer vocabulary | {write,read,verify,profile} FILE".into()),
    };
    println!("{}", result?);
    Ok(())
}

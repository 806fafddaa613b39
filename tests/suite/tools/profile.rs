#![allow(clippy::question_mark, reason = "it is in what nanoserde derives")]

use super::{CHILD, Folder, SLOW, dawdle, numbers_for};
use crate::runtime::shaders::AddToEach;
use crate::runtime::{assert_refused, output_of_test};
use crate::support::*;
use clsl::{Covering, Device, Error, Profile};
use nanoserde::DeJson;

#[derive(DeJson)]
struct Trace {
    #[nserde(rename = "traceEvents")]
    events: Vec<Event>,
}

#[derive(DeJson)]
struct Event {
    ph: String,
    name: Option<String>,
    ts: Option<f64>,
}

/// Each row's labels and name, with its calls and bytes, in the order of the names.
fn summary(profile: &Profile) -> Vec<(String, u64, u64)> {
    let path = |row: &clsl::ProfileRow| {
        [&row.labels[..], std::slice::from_ref(&row.name)].concat().join("/")
    };
    let mut rows =
        Vec::from_iter(profile.rows().iter().map(|row| (path(row), row.calls, row.bytes)));
    rows.sort();
    rows
}

/// The names in a trace of one thread, each with what it holds in brackets.
fn outline(path: &str) -> String {
    let trace = Trace::deserialize_json(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert!(trace.events.iter().filter_map(|event| event.ts).is_sorted());
    let piece = |event: Event| match event.ph.as_str() {
        "B" => event.name.unwrap() + "[",
        "E" => "]".into(),
        _ => String::new(),
    };
    trace.events.into_iter().map(piece).collect()
}

#[test]
fn each_shader_and_transfer_has_a_row_under_its_labels() {
    on_every_device(|device| {
        let (mut numbers, mut other) = (device.zeros(100)?, device.zeros(100)?);
        let mut add =
            || device.dispatch(Covering(100), AddToEach { numbers: &mut numbers, amount: 1 });
        let mut graph = device.record(|| device.label("recorded", &mut add))?;
        graph.replay().and(device.finish())?;
        let profile = device.profile(|| {
            (0..70).try_for_each(|_| add())?;
            device.label("outer", || device.label("inner", &mut add).and(graph.replay()))?;
            other
                .fill(1)
                .and(other.write(&[2; 100]))
                .and(other.copy_from(&device.upload(&[3; 100])?))?;
            other.slice(..10)?.read().map(drop)
        })?;
        let expected = [
            ("(copy)", 1, 800),
            ("(fill)", 1, 400),
            ("(read)", 1, 40),
            ("(upload)", 1, 400),
            ("(write)", 1, 400),
            ("add-to-each", 70, 28_000),
            ("outer/inner/add-to-each", 1, 400),
            ("outer/recorded/add-to-each", 1, 400),
        ];
        assert_eq!(
            summary(&profile),
            expected.map(|(path, calls, bytes)| (path.into(), calls, bytes))
        );
        assert!((profile.rows().iter().map(|row| row.share).sum::<f64>() - 1.0).abs() < 1e-9);
        assert_eq!(numbers.read()?, [73; 100]);
        Ok(())
    });
}

#[test]
fn the_slow_step_gets_the_time_and_heads_the_table() {
    on_every_device(|device| {
        let (mut first, mut second) = (numbers_for(device)?, device.zeros(64)?);
        let mut work = || {
            device.label("slow", || (0..3).try_for_each(|_| dawdle(&mut first, [64, SLOW])))?;
            device.label("quick", || dawdle(&mut second, [64, 0]))
        };
        work()?;
        // The system may pause any one step.
        let profiles = [(); 3].map(|()| device.profile(&mut work).unwrap());
        let is_right = |it: &&Profile| it.rows()[0].labels == ["slow"] && it.rows()[0].share > 0.75;
        let profile = profiles.iter().find(is_right).unwrap_or_else(|| panic!("{profiles:#?}"));
        let (table, slow) = (profile.to_string(), &profile.rows()[0]);
        let names = Vec::from_iter(table.lines().skip(1).map(|line| line[..8].trim_end()));
        assert_eq!(names, ["slow", "  dawdle", "quick", "  dawdle", "In all"], "{table}");
        assert!(table.lines().nth(2).unwrap().contains(&format!("{:.2?}", slow.time)), "{table}");
        assert_eq!(slow.bytes_per_second(), (3 * 4 * first.len()) as f64 / slow.time.as_secs_f64());
        Ok(())
    });
}

#[test]
fn profiles_nest_and_end_with_a_failure() {
    on_every_device(|device| {
        let mut numbers = device.zeros::<u32>(4)?;
        let outer = device.profile(|| {
            numbers.fill(1)?;
            assert_eq!(device.profile(|| numbers.fill(2))?.rows()[0].calls, 1);
            assert_refused!(
                device.profile(|| numbers.fill(3).and(Err(Error::invalid("ours")))),
                Invalid
            );
            Ok(())
        })?;
        assert_eq!(outer.rows()[0].calls, 3);
        numbers.fill(4)?;
        assert!(device.profile(|| Ok(()))?.rows().is_empty());
        Ok(())
    });
}

#[test]
fn labels_and_names_stay_text_in_a_trace_a_table_and_a_driver() {
    const ODD: &str = "a \"b\"\\\n\0\u{1b}é";
    let folder = Folder::new("trace");
    on_every_device(|device| {
        let (mut numbers, mut image) = (device.zeros(4)?, device.image::<clsl::R32f>([1, 1])?);
        numbers.set_name(ODD);
        image.set_name(ODD);
        let profile = device.profile(|| {
            device.label(ODD, || {
                numbers.fill(1).and(device.label("in", || dawdle(&mut numbers, [4, 0])))
            })?;
            numbers.fill(2)
        })?;
        profile.write_trace(folder.text_of("trace.json")).unwrap();
        assert_eq!(
            outline(&folder.text_of("trace.json")),
            format!("{ODD}[(fill)[]in[dawdle[]]](fill)[]")
        );
        assert!(profile.to_string().contains(r#"a "b"\\n\u{0}\u{1b}é"#), "{profile}");
        let error = profile.write_trace(folder.text_of("missing/trace.json")).unwrap_err();
        assert!(error.to_string().contains("missing/trace.json"), "{error}");
        Ok(())
    });
}

#[test]
fn the_variable_profiles_a_whole_program() {
    if setting(CHILD, 0) != 0 {
        for is_dropped in [true, false] {
            let device = Device::vulkan().or_else(|_| Device::host()).unwrap();
            let mut numbers = device.scratch(4).unwrap();
            device.label("all", || dawdle(&mut numbers, [4, u32::from(is_dropped)])).unwrap();
            // lavapipe can crash a process that ends while it works, unless a profile waits for it.
            if !is_dropped && std::env::var("CLSL_PROFILE").unwrap() != "0" {
                std::mem::forget(device);
            }
        }
        return;
    }
    let (folder, name) = (Folder::new("whole"), "the_variable_profiles_a_whole_program");
    let run = |value: &str| {
        output_of_test(
            module_path!(),
            name,
            &[(CHILD, "1"), ("CLSL_CACHE", "off"), ("CLSL_PROFILE", value)],
        )
    };
    assert!(!run("0").contains("dawdle"));
    assert_eq!(run(&folder.text_of("run.json")).matches("\n  dawdle").count(), 2);
    for trace in ["run.json", "run.2.json"] {
        assert_eq!(outline(&folder.text_of(trace)), "all[dawdle[]]");
    }
    assert!(run(&folder.text_of("missing/run.json")).contains("clsl: cannot write"));
}

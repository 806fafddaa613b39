//! Each start is a process of its own, with a cache of the test's own.

use super::{CHILD, Folder, dawdle};
use crate::runtime::output_of_test;
use crate::support::*;
use clsl::algorithms::{Sum, inclusive_scan};
use clsl::{Device, Invocations, define_shader};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

type Damage<'a> = &'a dyn Fn(&[u8]) -> Vec<u8>;

/// Gives the last candidate other code.
const EDITED: &str = "CLSL_TEST_EDITED";

define_shader! {
    insist (:compute :workgroup-size (1)) (&uniform (flag :uint :storage :read-write) (holds :bool))
      (assert holds "it does not hold")
      (setf flag 1)
}

define_shader! {
    edited (:compute :workgroup-size (1)) (&uniform (flag :uint :storage :read-write))
      (setf flag 2)
}

/// Tunes and runs a shader, and says whether it had to try every candidate.
fn one_start() {
    let device = Device::new().unwrap();
    let device = if std::env::var_os("CLSL_DEVICE").is_some() {
        device
    } else {
        Device::vulkan().unwrap_or(device)
    };
    let (mut numbers, mut flag) = (device.zeros(64).unwrap(), device.zeros(1).unwrap());
    let mut tune = |holds| {
        device.tune(&[64], &[1, 2, 0, 3], |&turns| {
            device.dispatch(Invocations(1), Insist { flag: &mut flag, holds })?;
            if turns == 3 && std::env::var_os(EDITED).is_some() {
                device.dispatch(Invocations(1), Edited { flag: &mut flag })?;
            }
            dawdle(&mut numbers, [64, turns])
        })
    };
    // Every trial would fail, so only a stored choice can be given.
    let stored = tune(false);
    let has_tuned = stored.is_err();
    let best = stored.or_else(|_| tune(true));
    dawdle(&mut numbers, [64, *best.unwrap()]).unwrap();
    assert_eq!(numbers.read().unwrap(), [1; 64]);
    let keeps_pipelines = device.info().kind.is_vulkan();
    println!("has tuned: {has_tuned}, keeps pipelines: {keeps_pipelines}");
}

/// Each file's bytes, and when it was written.
fn files(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
    let read = |entry: std::fs::DirEntry| {
        let time = entry.metadata().unwrap().modified().unwrap();
        (entry.path(), (std::fs::read(entry.path()).unwrap(), time))
    };
    std::fs::read_dir(folder).into_iter().flatten().map(|entry| read(entry.unwrap())).collect()
}

fn has_tuned(test: &str, variables: &[(&str, &str)]) -> bool {
    output_of_test(module_path!(), test, &[&[(CHILD, "1")], variables].concat())
        .contains("has tuned: true")
}

#[test]
fn new_code_in_any_candidate_is_tuned_again() {
    const NAME: &str = "new_code_in_any_candidate_is_tuned_again";
    if setting(CHILD, 0) != 0 {
        return one_start();
    }
    let folder = Folder::new(NAME);
    let cache = ("CLSL_CACHE", &*folder.text_of(""));
    let starts = [&[cache][..], &[cache], &[cache, (EDITED, "1")]];
    assert_eq!(starts.map(|variables| has_tuned(NAME, variables)), [true, false, true]);
}

#[test]
fn a_second_start_finds_its_pipelines_and_choices_and_damage_costs_only_time() {
    const NAME: &str = "a_second_start_finds_its_pipelines_and_choices_and_damage_costs_only_time";
    if setting(CHILD, 0) != 0 {
        return one_start();
    }
    let folder = Folder::new("cache");
    let cache = folder.text_of("a/new folder");
    let start = || has_tuned(NAME, &[("CLSL_CACHE", &cache)]);
    let first = output_of_test(module_path!(), NAME, &[(CHILD, "1"), ("CLSL_CACHE", &cache)]);
    let kept = files(&cache);
    let count = |kind| {
        kept.keys().filter(|it| it.file_name().unwrap().to_str().unwrap().starts_with(kind)).count()
    };
    assert!(first.contains("has tuned: true") && count("choice") == 1, "{first}");
    assert!(
        first.contains("keeps pipelines: false") || count("pipeline") >= 4,
        "{:?}",
        kept.keys()
    );
    assert!(!start() && files(&cache) == kept, "a second start wrote to the cache");

    let other = &kept.values().next_back().unwrap().0;
    let damages: [Damage; 4] = [
        &|_| Vec::new(),
        &|bytes| bytes[..bytes.len() - 1].into(),
        &|bytes| [&bytes[..16], &[bytes[16] ^ 2], &bytes[17..]].concat(),
        &|bytes| if bytes == other { b"from another version".into() } else { other.clone() },
    ];
    for damage in damages {
        kept.iter().for_each(|(path, (bytes, _))| std::fs::write(path, damage(bytes)).unwrap());
        assert!(start());
    }
    assert!(!start() && files(&cache).keys().eq(kept.keys()));
}

#[test]
fn a_cache_may_be_shared_unwritable_moved_or_off() {
    const NAME: &str = "a_cache_may_be_shared_unwritable_moved_or_off";
    if setting(CHILD, 0) != 0 {
        return one_start();
    }
    let folder = Folder::new("caches");
    let start = |cache: &str| {
        has_tuned(NAME, &[("CLSL_CACHE", cache), ("XDG_CACHE_HOME", &folder.text_of("home"))])
    };
    let shared = folder.text_of("shared");
    std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| start(&shared))).map(|it| it.join().unwrap())
    });
    assert!(!start(&shared));

    // Permissions would not stop root, but nobody can write where a folder stands, or under a file.
    let kept = files(&shared);
    for path in kept.keys() {
        std::fs::remove_file(path).and_then(|()| std::fs::create_dir(path)).unwrap();
    }
    assert!(start(&shared) && std::fs::read_dir(&shared).unwrap().count() == kept.len());
    std::fs::write(folder.text_of("file"), "the user's").unwrap();
    assert!(start(&folder.text_of("file")));
    assert_eq!(std::fs::read_to_string(folder.text_of("file")).unwrap(), "the user's");

    assert!(
        start("off") && files(folder.text_of("home/clsl")).is_empty() && !Path::new("off").exists()
    );
    if cfg!(target_os = "linux") {
        assert!(start("") && !files(folder.text_of("home/clsl")).is_empty());
    }
}

#[test]
fn what_the_passes_made_of_a_large_shader_serves_a_second_start() {
    const NAME: &str = "what_the_passes_made_of_a_large_shader_serves_a_second_start";
    if setting(CHILD, 0) == 0 {
        let folder = Folder::new("code");
        let start = || has_tuned(NAME, &[("CLSL_CACHE", &folder.text_of(""))]);
        start();
        let kept = files(&folder.0);
        assert!(
            kept.keys().any(|it| it.file_name().unwrap().to_str().unwrap().starts_with("code"))
        );
        start();
        return assert!(files(&folder.0) == kept, "a second start wrote to the cache");
    }
    let scan_twice = |device: &Device| {
        let (mut numbers, mut sums) = (device.upload(&[1u32; 3000])?, device.zeros(3000)?);
        inclusive_scan(&numbers, &mut sums, Sum)?;
        device.record(|| inclusive_scan(&sums, &mut numbers, Sum))?.replay()?;
        assert_same(&numbers.read()?, &Vec::from_iter((1..=3000).map(|n| n * (n + 1) / 2)));
        Ok(())
    };
    scan_twice(&Device::host().unwrap()).unwrap();
    on_devices(|info| info.kind.is_vulkan() || info.kind == clsl::DeviceKind::Checked, scan_twice);
}

#[test]
fn building_ahead_builds_each_pipeline_and_runs_none() {
    const NAME: &str = "building_ahead_builds_each_pipeline_and_runs_none";
    if setting(CHILD, 0) == 0 {
        let folder = Folder::new("ahead");
        return print!(
            "{}",
            output_of_test(
                module_path!(),
                NAME,
                &[(CHILD, "1"), ("CLSL_CACHE", &folder.text_of(""))]
            )
        );
    }
    let count = || files(std::env::var("CLSL_CACHE").unwrap()).len();
    on_every_device(|device| {
        let mut numbers = device.zeros(64)?;
        let work = |numbers: &mut clsl::Slice<u32>| {
            (0..12).try_for_each(|step| dawdle(numbers, [64, step / 2]))
        };
        numbers.read()?;
        let before = count();
        device.build_ahead(|| work(&mut numbers))?;
        let built = count() - before;
        assert!(built == 6 || !device.info().kind.is_vulkan(), "{built}");
        assert_eq!(numbers.read()?, [0; 64]);
        work(&mut numbers)?;
        assert_eq!((numbers.read()?, count()), (vec![12; 64], before + built));
        Ok(())
    });
}

//! Hot reload, from a save to the next dispatch. Each test runs in a process of its own.

mod copy;
mod shaders;

use clsl::hot_reload::{Report, set_sink};
use clsl::{Covering, Device, Invocations, Rgba8, Topology, Workgroups};
use shaders::{InRust, UnderCfg, common, from_file, twin};
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

const LISP: &str = "tests/hot_reload/shaders.lisp";
const RUST: &str = "tests/hot_reload/shaders.rs";

struct Session {
    folder: PathBuf,
    reports: Receiver<Report>,
    devices: Vec<Device>,
}

fn in_a_session(test: impl FnOnce(Session)) {
    let Some(folder) = copy::folder() else {
        let files = [(LISP, include_str!("shaders.lisp")), (RUST, include_str!("shaders.rs"))];
        let name = std::thread::current().name().unwrap().to_owned();
        return assert!(copy::run_again(&["--exact", &name, "--quiet"], &files));
    };
    let (sender, reports) = channel();
    set_sink(move |report| drop(sender.send(report.clone())));
    let mut devices = Device::all().unwrap();
    devices.push(Device::checked().unwrap());
    test(Session { folder, reports, devices })
}

impl Session {
    fn edit(&self, file: &str, old: &str, new: &str) {
        // As most editors do, it puts a new file in the old one's place.
        let (path, spare) = (self.folder.join(file), self.folder.join("spare"));
        std::fs::write(&spare, copy::edited(&path, old, new)).unwrap();
        std::fs::rename(spare, path).unwrap();
    }

    fn report(&self) -> Report {
        self.reports.recv_timeout(Duration::from_secs(60)).expect("a save is reported")
    }

    fn save(&self, file: &str, old: &str, new: &str) -> Report {
        self.edit(file, old, new);
        self.report()
    }

    /// What `run` leaves in a buffer that holds 10, which must be the same on every device.
    fn result(&self, run: impl Fn(&Device, &mut clsl::Slice<i32>) -> clsl::Result<()>) -> i32 {
        let mut results = Vec::from_iter(self.devices.iter().map(|device| {
            let mut buffer = device.upload(&[10]).unwrap();
            run(device, &mut buffer).unwrap();
            buffer.read().unwrap()[0]
        }));
        results.dedup();
        assert_eq!(results.len(), 1, "{results:?}");
        results[0]
    }

    fn scaled(&self) -> i32 {
        self.result(|device, numbers| device.dispatch(Covering(1), from_file::Scale { numbers }))
    }

    fn in_rust(&self) -> i32 {
        let given = common::Pair::new(20, 30);
        self.result(|device, out| device.dispatch(Invocations(1), InRust { out, given }))
    }
}

#[track_caller]
fn assert_kept(report: Report, shader: &str, words: &str) {
    assert!(report.reloaded.is_empty() && report.kept == [shader], "{report}");
    assert!(report.to_string().contains(words), "{report}");
}

#[test]
fn a_saved_file_changes_the_next_dispatch() {
    in_a_session(|session| {
        assert_eq!(session.scaled(), 20);
        assert_eq!(session.save(LISP, "+factor+ 2", "+factor+ 3").reloaded, ["scale"]);
        assert_eq!(session.scaled(), 30);
        let path = session.folder.join(LISP);
        std::fs::write(&path, copy::edited(&path, "+factor+ 3", "+factor+ 4")).unwrap();
        while session.report().reloaded.is_empty() {}
        assert_eq!(session.scaled(), 40);
    })
}

#[test]
fn what_was_saved_before_the_first_use_counts() {
    in_a_session(|session| {
        session.edit(LISP, "+factor+ 2", "+factor+ 7");
        assert_eq!(session.scaled(), 70);
    })
}

#[test]
fn a_macro_call_is_reloaded_and_so_is_what_it_imports() {
    in_a_session(|session| {
        let twin =
            || session.result(|device, out| device.dispatch(Workgroups(1), twin::InRust { out }));
        assert_eq!((session.in_rust(), twin()), (121, 5000));
        assert_eq!(session.save(RUST, "given) 1)", "given) 2)").reloaded, ["in-rust"]);
        assert_eq!((session.in_rust(), twin()), (122, 5000));
        session.save(RUST, "() 100)", &format!("() {}200)", "\n".repeat(40)));
        assert_eq!((session.in_rust(), twin()), (222, 5000));
        session.save(RUST, "5000", "6000");
        assert_eq!((session.in_rust(), twin()), (222, 6000));
    })
}

#[test]
fn a_saved_file_changes_the_next_draw() {
    in_a_session(|session| {
        let colour = |device: &Device| {
            let mut image = device.image::<Rgba8>([1, 1]).unwrap();
            let strip = Topology::TriangleStrip.vertices(4);
            device.draw(strip, image.canvas(), from_file::Cover {}, from_file::Paint {}).unwrap();
            image.read().unwrap()[0]
        };
        let devices =
            Vec::from_iter(session.devices.iter().filter(|it| it.supports::<from_file::Paint>()));
        if devices.is_empty() {
            assert!(std::env::var_os("CI").is_none(), "CI has a device that draws");
            return writeln!(std::io::stderr(), "left out: a reloaded draw, since no device draws")
                .unwrap();
        }
        devices.iter().for_each(|device| assert_eq!(colour(device), [255, 0, 0, 255]));
        assert_eq!(session.save(LISP, "1.0 0.0 0.0", "0.0 1.0 0.0").reloaded, ["paint"]);
        devices.iter().for_each(|device| assert_eq!(colour(device), [0, 255, 0, 255]));
    })
}

#[test]
fn the_last_good_shader_outlives_each_kind_of_error() {
    in_a_session(|session| {
        assert_eq!(session.scaled(), 20);
        session.save(LISP, "+factor+ 2", "+factor+ 3");
        for (old, new, words) in [
            ("+factor+ 3)", "+factor+ 4", "never closed"),
            ("(* +factor+", "(* +facter+", "Did you mean +FACTOR+?"),
            ("(barrier)", "(when (< i 5) (barrier))", "error[uniformity]"),
            ("define-shader scale", "define-shader stretch", "no longer defined"),
        ] {
            assert_kept(session.save(LISP, old, new), "scale", words);
            assert_eq!(session.scaled(), 30);
            session.edit(LISP, new, old);
        }
        let (path, away) = (session.folder.join(LISP), session.folder.join("away"));
        std::fs::rename(&path, &away).unwrap();
        assert_kept(session.report(), "scale", "there is no such file");
        std::fs::rename(&away, &path).unwrap();
        session.edit(LISP, "+factor+ 3", "+factor+ 5");
        assert_eq!(session.report().reloaded, ["scale"]);
        assert_eq!(session.scaled(), 50);
    })
}

#[test]
fn a_race_is_warned_of() {
    in_a_session(|session| {
        session.scaled();
        let report = session.save(LISP, "(barrier)", "(setf (aref tile (- 63 i)) 0)");
        assert!(
            report.reloaded == ["scale"] && report.to_string().contains("warning[:race]"),
            "{report}"
        );
    })
}

#[test]
fn what_rust_was_built_on_cannot_change() {
    in_a_session(|session| {
        assert_eq!(session.in_rust(), 121);
        for (old, new, words) in [
            ("(given pair)", "(given pair) (more :int)", "(more :int) is new"),
            (
                "(out (:array :int)",
                "(out (:array :int 9)",
                "has become (out (:array :int 9) :read-write)",
            ),
            (
                "(first :int) (second :int)",
                "(second :int) (first :int)",
                "(defstruct pair (second :int)",
            ),
            (
                "pub in-rust (:compute :workgroup-size (4)",
                "pub unsafe in-rust (:compute",
                "an unsafe compute",
            ),
            ("(setf (aref out (x", "(barrier) (setf (aref out (x", "`Invocations`"),
        ] {
            assert_kept(session.save(RUST, old, new), "in-rust", words);
            assert_eq!(session.in_rust(), 121);
            session.edit(RUST, new, old);
        }
    })
}

#[test]
fn a_device_that_has_no_room_for_the_new_code_keeps_the_old() {
    in_a_session(|session| {
        assert_eq!(session.scaled(), 20);
        let most = session
            .devices
            .iter()
            .map(|device| device.info().limits.max_shared_bytes)
            .max()
            .unwrap();
        session.save(LISP, "(:array :int 64)", &format!("(:array :int {})", most / 4 + 1));
        assert_eq!(session.scaled(), 20);
        assert_kept(session.report(), "scale", "max_shared_bytes");
    })
}

#[test]
fn other_code_than_rustc_chose_never_runs() {
    in_a_session(|session| {
        let answer =
            || session.result(|device, out| device.dispatch(Workgroups(1), UnderCfg { out }));
        assert_eq!(answer(), 7042);
        assert_kept(session.save(RUST, "7000", "8000"), "under-cfg", "cannot be reloaded");
        assert_eq!(answer(), 7042);
    })
}

#[test]
fn each_type_of_a_generic_shader_is_reloaded() {
    in_a_session(|session| {
        let integer = || {
            session.result(|device, cells| {
                device.dispatch(
                    Covering(1),
                    from_file::Shift { cells: cells.shaped_mut([1, 1])?, by: 3 },
                )
            })
        };
        let float = || {
            let device = &session.devices[0];
            let mut cells = device.upload(&[0.5f32]).unwrap();
            let shift = from_file::Shift { cells: cells.shaped_mut([1, 1]).unwrap(), by: 0.25 };
            device.dispatch(Covering(1), shift).unwrap();
            cells.read().unwrap()[0]
        };
        assert_eq!((integer(), float()), (23, 10.75));
        assert_eq!(
            session.save(LISP, "10 rows", "20 rows").reloaded,
            ["shift<:int>", "shift<:float>"]
        );
        assert_eq!((integer(), float()), (33, 20.75));
        // The lengths and strides would now stand where Rust writes BY.
        let cells = "(cells (:array element (rows columns)) :storage :read-write)";
        let report =
            session.save(LISP, &format!("{cells} (by element)"), &format!("(by element) {cells}"));
        assert!(report.reloaded.is_empty() && report.kept.len() == 2, "{report}");
        assert_eq!((integer(), float()), (33, 20.75));
    })
}

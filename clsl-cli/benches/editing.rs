//! The time from a keystroke to its diagnostics, in a file of 1,000 lines.
//!
//! The baseline is `clsl check` on the same file.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/client.rs"]
mod client;

use client::Client;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const KEYSTROKES: usize = 40;

const SHARED: &str = "\
(defun scramble ((n :uint))
  (dotimes (turn 2)
    (setf n (* (logxor n (ash n -16)) 1000001)))
  (logxor n (ash n -16)))
";

/// A function and a shader that sums it across a workgroup. `N` stands for their number.
const PART: &str = "
(defun weight-N (seed value)
  \"VALUE, scaled at random.\"
  (let ((chance (/ (float (ash (scramble seed) -9)) 8388608.0)))
    (if (< chance 0.5)
        (* value (sqrt chance))
        (* value (- 2000N.0 (exp chance))))))

(define-shader sum-N (:compute :workgroup-size (256))
    (&uniform (values (:array :float) :storage :read)
              (sums (:array :float) :storage :read-write)
              (seed :uint)
     &shared (tile (:array :float 256)))
  \"The weighted sum of each workgroup's VALUES.\"
  (let ((i (x (global-invocation-id)))
        (own (local-invocation-index)))
    (setf (aref tile own) (weight-N (+ seed i 3000N) (aref values i)))
    (barrier)
    (do ((reach (uint 128) (ash reach -1)))
        ((zerop reach))
      (when (< own reach)
        (incf (aref tile own) (aref tile (+ own reach))))
      (barrier))
    (when (zerop own)
      (setf (aref sums (x (workgroup-id))) (aref tile 0)))))
";

fn median_and_worst(mut work: impl FnMut(usize)) -> (Duration, Duration) {
    let mut times = Vec::from_iter((0..KEYSTROKES).map(|turn| {
        let start = Instant::now();
        work(turn);
        start.elapsed()
    }));
    times.sort();
    (times[KEYSTROKES / 2], times[KEYSTROKES - 1])
}

fn main() {
    let parts = (10..50).map(|number| {
        PART.replace("-N", &format!("-{number}")).replace("0N", &format!("0{number}"))
    });
    let lisp = String::from(SHARED) + &String::from_iter(parts);
    let rust = format!("clsl::define_library! {{ sums\n{lisp}}}\n");
    let folder = tempfile::tempdir().unwrap();
    println!(
        "{} lines\n\n| An edit in | Median | Worst | Over `clsl check` |\n| --- | --- | --- | --- |",
        lisp.lines().count()
    );
    for (name, text) in [("a.lisp", &lisp), ("a.rs", &rust)] {
        let (path, mut client) = (folder.path().join(name), Client::start());
        std::fs::write(&path, text).unwrap();
        let mut check = Command::new(env!("CARGO_BIN_EXE_clsl"));
        check.arg("check").arg(&path).stderr(Stdio::null());
        let (baseline, _) = median_and_worst(|_| assert!(check.status().unwrap().success()));
        for (what, number) in [
            ("a shader", "300030"),
            ("a function of one shader", "200030"),
            ("a function of all 40", "1000001"),
        ] {
            let uri = client::uri(&path);
            client.edit(&uri, text);
            let (median, worst) = median_and_worst(|turn| {
                assert!(
                    client.edit(&uri, &text.replace(number, &(turn + 7).to_string())).is_empty()
                )
            });
            println!(
                "| `{name}`: {what} | {median:.1?} | {worst:.1?} | {:.2} |",
                median.div_duration_f64(baseline)
            );
        }
        assert!(client.stop());
    }
}

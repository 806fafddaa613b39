//! The profiler, tuning and the caches.

mod caches;
mod profile;
mod tuning;

use std::path::PathBuf;

/// Set in a process that a test has started to run its own other half.
const CHILD: &str = "CLSL_TEST_CHILD";

/// An empty folder for one test, which goes when it is dropped.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str) -> Folder {
        let name = format!("{name}-{}", std::process::id());
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _ = std::fs::remove_dir_all(&path);
        std::fs::create_dir_all(&path).unwrap();
        Folder(path)
    }

    fn text_of(&self, name: &str) -> String {
        self.0.join(name).to_str().unwrap().into()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

clsl::define_shader! {
    dawdle (:compute :workgroup-size (width))
        (&uniform (numbers (:array :uint) :storage :read-write)
         &constant (width :uint) (turns :uint))
      "Add 1 to each of NUMBERS, in a time that grows with TURNS."
      (let* ((i (x (global-invocation-id)))
             (number (aref numbers i))
             (noise number))
        (dotimes (turn turns)
          (setf noise (logxor (* noise 1664525) (ash noise -7) turn)))
        (setf (aref numbers i) (if (= noise 123456789) 0 (1+ number))))
}

/// Turns enough, on [`numbers_for`] a device, to outlast none whatever else the machine is doing.
const SLOW: u32 = 30_000;

/// On a busy machine, a software driver's threads take milliseconds to wake.
fn numbers_for(device: &clsl::Device) -> clsl::Result<clsl::Buffer<u32>> {
    let info = device.info();
    device.zeros(if crate::support::has_driver(info) && !info.kind.is_gpu() { 1 << 12 } else { 64 })
}

fn dawdle(numbers: &mut clsl::Slice<u32>, [width, turns]: [u32; 2]) -> clsl::Result<()> {
    let device = numbers.device().clone();
    device.dispatch(clsl::Covering(numbers.len()), Dawdle { numbers, width, turns })
}

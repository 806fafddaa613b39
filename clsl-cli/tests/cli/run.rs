//! `clsl run`. NumPy and Pillow wrote the files in `data`.

use crate::support::{Folder, SCALE, repository};

const SHADERS: &str = "
(defstruct cell (kind :uint8) (at :vec2))
(define-shader move (:compute)
    (&uniform (cells (:array cell) :storage :read-write) (by :vec2) (is-on :bool) &constant (step :uint8))
  (with-slots (kind at) (aref cells (x (global-invocation-id)))
    (when is-on (incf at by) (incf kind step))))
(define-shader invert (:compute :workgroup-size (8 8))
    (&uniform (from (:image-2d :rgba8) :storage :read) (to (:image-2d :rgba32f) :storage :write))
  (let ((at (int (swizzle (global-invocation-id) :xy))))
    (image-store to at (vec4 (- 1.0 (swizzle (image-load from at) :xyz)) 1))))
(define-shader tally (:compute :workgroup-size (4)) (&uniform (total :uint64 :storage :read-write) (count :uint :storage :read-write))
  (when (zerop (atomic-incf count)) (decf total) (format t \"first~%\")))
(define-shader scatter (:compute) (&uniform (places (:array :uint) :storage :read) (out (:array :uint) :storage :read-write))
  (let ((i (x (global-invocation-id))))
    (when (< i (length places))
      (assert (< (aref places i) 100) \"too far\")
      (setf (aref out (aref places i)) i))))
(define-shader between (:compute :workgroup-size (1)) (&uniform (skin :texture-2d) (out :vec2 :storage :read-write))
  (setf out (vec2 (fround (* 255 (x (sample skin (vec2 0.5 0))))) (float (x (texture-size skin))))))
(define-shader paint (:fragment) () 1.0)";

pub fn folder() -> Folder {
    let folder = Folder::with(&[("a.lisp", &format!("{SCALE}{SHADERS}"))]);
    for entry in
        std::fs::read_dir(repository("clsl-cli/tests/cli/data")).unwrap().map(Result::unwrap)
    {
        std::fs::copy(entry.path(), folder.path("").join(entry.file_name())).unwrap();
    }
    folder
}

/// The description of a .npy file, without its spaces, and its data.
pub fn parts(file: &[u8]) -> (String, Vec<u8>) {
    let end = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    let header = str::from_utf8(&file[10..end]).unwrap().replace([' ', '\n'], "");
    (header.replace(",)", ")").replace(",]", "]").replace(",}", "}"), file[end..].into())
}

#[test]
fn it_runs_on_every_device() {
    let folder = folder();
    for device in clsl::Device::all().unwrap().iter().chain([&clsl::Device::checked().unwrap()]) {
        let choice = match device.info().kind {
            clsl::DeviceKind::Host => "host",
            clsl::DeviceKind::Checked => "checked",
            _ => &device.info().name,
        };
        let outcome = folder.run(&[
            "run",
            "a.lisp",
            "scale",
            "numbers=1,-2.5,#x10",
            "factor=0.1",
            "--device",
            choice,
        ]);
        assert!(outcome.err.contains(&device.info().name), "{outcome:?}");
        assert_eq!(outcome.ok(), "numbers = [0.1, -0.25, 1.6]\n");
        let inverted = [
            "run",
            "a.lisp",
            "invert",
            "from=@picture.png",
            "to=zeros:3x2",
            "-o",
            "to=out.png",
            "--device",
            choice,
        ];
        folder.run(&inverted).ok();
        let picture = image::open(folder.path("out.png")).unwrap().into_rgba8();
        assert_eq!(
            (picture.dimensions(), picture[(1, 0)].0, picture[(2, 1)].0),
            ((3, 2), [225, 215, 205, 255], [0, 1, 2, 255])
        );
    }
}

#[test]
fn a_picture_is_a_texture() {
    let printed = folder().clsl("run a.lisp between skin=@picture.png --invocations 1").ok();
    assert_eq!(printed, "out = [30.0, 3.0]\n");
}

#[test]
fn an_array_of_any_type_and_order_keeps_its_shape() {
    let folder = folder();
    for name in ["floats", "by_columns_big_endian", "int64", "halves"] {
        folder
            .clsl(&format!("run a.lisp scale numbers=@{name}.npy factor=2 -o numbers=out.npy"))
            .ok();
        assert_eq!(
            parts(&folder.bytes("out.npy")),
            parts(&folder.bytes("floats_doubled.npy")),
            "{name}"
        );
    }
}

#[test]
fn structs_are_records() {
    let (folder, moved) =
        (folder(), "cells = [{kind: 4, at: [10.5, 21.5]}, {kind: 5, at: [12.5, 23.5]}]\n");
    let rest = "by=10,20 is_on=t step=3";
    assert_eq!(folder.clsl(&format!("run a.lisp move cells=@records.npy {rest}")).ok(), moved);
    assert_eq!(
        folder.clsl(&format!("run a.lisp move cells=[[1,.5,1.5],[2,2.5,3.5]] {rest}")).ok(),
        moved
    );
    folder.clsl(&format!("run a.lisp move cells=@records.npy {rest} -o cells=out.npy")).ok();
    assert_eq!(folder.clsl("run a.lisp move cells=@out.npy by=1,1 is-on=nil step=0").ok(), moved);
}

#[test]
fn each_size_is_the_apis() {
    let folder = folder();
    for (size, count) in
        [("", 4), (" --covering 9", 12), (" --invocations 9", 9), (" --workgroups 2x3", 24)]
    {
        let printed = folder.clsl(&format!("run a.lisp tally{size}")).ok();
        assert_eq!(printed, format!("first\ntotal = {}\ncount = {count}\n", u64::MAX));
    }
    assert_eq!(folder.clsl("run a.lisp scale numbers=[] factor=1").ok(), "numbers = []\n");
    let long = folder.clsl("run a.lisp scale numbers=zeros:2000 factor=1");
    assert!(
        long.out.contains("0.0, ..., 0.0") && long.err.contains("-o numbers=FILE.npy"),
        "{long:?}"
    );
}

#[test]
fn the_checked_device_finds_what_depends_on_the_data() {
    let folder = folder();
    assert_eq!(
        folder.clsl("run a.lisp scatter places=2,0,1 out=zeros:3").ok(),
        "out = [1, 2, 0]\n"
    );
    let raced = folder.clsl("run a.lisp scatter places=2,0,2 out=zeros:3 -o out=out.npy");
    raced.fails_with("on the checked device");
    raced.fails_with("a.lisp:23:7");
    assert!(!folder.path("out.npy").exists());
    folder.clsl("run a.lisp scatter places=2,0,2 out=zeros:3 --unchecked").ok();
    folder.clsl("run a.lisp scatter places=100 out=zeros:3 --unchecked").fails_with("too far");
}

#[test]
fn bad_input_is_refused_by_name() {
    let folder = folder();
    let floats = folder.bytes("floats.npy");
    folder.write("short.npy", &floats[..floats.len() - 1]);
    folder.write("text.npy", "1,2,3");
    for (line, words) in [
        ("scales", "It has scale, move"),
        ("paint", "not a compute shader"),
        ("scale numbers=1", "Give factor=VALUE"),
        ("scale numbers=1 factor=1 factor=2", "given twice"),
        ("scale numbers=1 facter=1", "numbers, factor"),
        ("scale numbers=1 factor=1,5", "it is one :float, but `1,5` is 2"),
        ("scale numbers=1 factor=1e39", "does not fit in :float"),
        ("scale numbers=1,,2 factor=1", "missing between two commas"),
        ("scale numbers=[[1,2],[3]] factor=1", "differ in length"),
        ("scale numbers=[1,[2]] factor=1", "differ in depth"),
        ("scale numbers=floats.npy factor=1", "write @floats.npy"),
        ("scale numbers=@none.npy factor=1", "cannot use none.npy"),
        ("scale numbers=@short.npy factor=1", "promises 24 bytes of data, but it has 23"),
        ("scale numbers=@text.npy factor=1", "no .npy file"),
        ("scale numbers=@complex.npy factor=1", "complex"),
        ("scale numbers=@records.npy factor=1", "it holds records"),
        ("scale numbers=zeros:99999999999x99999999999 factor=1", "too large"),
        ("scale numbers=1 factor=1 -o numbers=out.txt", ".npy or .png"),
        ("scale numbers=1,2 factor=1 -o numbers=out.png", "rows by columns"),
        ("scale numbers=1 factor=1 -o factor=out.npy", "not among the shader's outputs"),
        ("scatter places=0,-1 out=zeros:1", "at index 1: -1 does not fit in :uint"),
        ("scatter places=0.5 out=zeros:1", "0.5 does not fit in :uint"),
        ("move cells=[[1,2],[3,4],[5,6]] by=0,0 is-on=t step=0", "its shape is 3 x 2"),
        ("tally count=1,2", "`count`"),
        ("invert from=@picture.png to=zeros:6", "it has 2 axes"),
    ] {
        folder.clsl(&format!("run a.lisp {line}")).fails_with(words);
    }
}

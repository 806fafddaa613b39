//! How the WGSL reads, and what it declares.

use super::{assert_chromium_takes, kernel, standard};
use crate::support::wgsl_target;
use clsl_ir::wgsl::{Dialect, Pipeline, Slot, SlotKind};

/// The first block of `language` in the page on WGSL.
fn example(language: &str) -> &'static str {
    let page = include_str!("../../../docs/wgsl.md");
    page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
}

#[test]
fn the_manual_shows_what_is_written() {
    let kernel = crate::support::Kernel::new(example("lisp"));
    let module = wgsl_target(Dialect::Standard).standalone(kernel.program(), &[]).unwrap();
    assert_eq!(module.source, example("wgsl"), "\n{}", module.source);
}

#[test]
fn any_name_gives_a_valid_and_distinct_identifier() {
    let names = "var self main min u32 read uniforms a-b a_b a-b-1 t1 2nd __x _ % *λ* größe vec4 is-nan-f32";
    let names = Vec::from_iter(names.split(' '));
    let each =
        |form: &dyn Fn(&str) -> String| String::from_iter(names.iter().map(|name| form(name)));
    let sum = format!("(setf (aref output i) (min 9 (+ {})))", names.join(" "));
    let bound = each(&|name| format!("({name} (aref input (+ i {})))", name.len()));
    let shared = each(&|name| format!("({name} :uint)"));
    let stores = each(&|name| format!("(when (zerop i) (setf {name} (aref input 0)))"));
    let modules = [
        kernel(":uint", "", &format!("(let ({bound}) {sum})")),
        kernel(":uint", &format!("&shared {shared}"), &format!("{stores} (barrier) {sum}")),
    ];
    let modules = modules.map(|kernel| ("names".to_string(), standard(&kernel)));
    assert_eq!(modules[1].1.matches("var<workgroup>").count(), names.len());
    assert!(modules[1].1.contains("var<workgroup> a_b: u32;"), "{}", modules[1].1);
    assert_chromium_takes(&modules);
}

#[test]
fn no_constant_is_an_error_when_the_shader_is_made() {
    let floats = "(setf (aref output 0) (* 1e30 1e30)
                        (aref output 1) (sqrt (- zero 1))
                        (aref output 2) (log zero)
                        (aref output 3) (/ zero zero)
                        (aref output 4) 3.4028235e38
                        (aref output 5) (- zero)
                        (aref output 6) (x (unpack-half2x16 #x7c00))
                        (aref output 7) (float (pack-half2x16 (vec2 1e10 zero))))";
    let integers = "(let ((cells (make-array 4 :element-type :int :initial-element 1)))
                      (incf (aref cells i))
                      (setf (aref output 0) (floor (aref input i) zero)
                            (aref output 1) (ash (aref input i) (+ zero 40))
                            (aref output 2) (min (aref input i) -2147483648)
                            (aref output 3) (aref cells (+ zero 9))
                            (aref output 4) (* (1+ zero) 65536 65536 (aref input i))
                            (aref output 5) (truncate (aref input i) (1- zero))))";
    let modules = [(":float", floats), (":int", integers)].map(|(ty, body)| {
        (ty.to_string(), standard(&kernel(ty, &format!("&constant (zero {ty})"), body)))
    });
    assert_chromium_takes(&modules);
}

#[test]
fn a_buffer_keeps_its_widest_accesses_where_that_is_safe() {
    let strides = |element: &str, body: &str, is_padded, stores_components| {
        let mut target = wgsl_target(Dialect::Naga);
        target.stores_components = stores_components;
        let pipeline = Pipeline { is_padded, ..Pipeline::default() };
        let module = target.module(kernel(element, "", body).program(), pipeline).unwrap();
        let stride = |slot: &Slot| match slot.kind {
            SlotKind::Buffer { stride, .. } => Some(stride),
            _ => None,
        };
        Vec::from_iter(module.slots.iter().filter_map(stride))
    };
    let copy = "(setf (aref output i) (aref input i))";
    assert_eq!(strides(":vec4", copy, false, false), [16, 16]);
    assert_eq!(strides(":uint8", copy, true, true), [4, 4]);
    // A window that is not aligned, or not all in range, is accessed word by word.
    let windows = "(setf (vref output (* 4 i) 4) (vref input (* 4 i) 4))";
    assert_eq!(strides(":uint", windows, false, true), [4, 4]);
    assert_eq!(strides(":uint", windows, true, false), [16, 4]);
    assert_eq!(strides(":uint", windows, true, true), [16, 16]);
}

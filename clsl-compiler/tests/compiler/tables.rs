//! A constant array is in a module once, and counts once against the limits.

use crate::support::{accepted, compile_text, refused, shader};
use clsl_compiler::ErrorKind::{Limit, Literal, Recursion};
use clsl_ir::{Function, Storage};

fn table(name: &str, length: u32) -> String {
    let numbers: String = (0..length).map(|index| format!("{} ", index * 7 % 251)).collect();
    format!("(defconstant {name} #({numbers}))")
}

fn function(definitions: &str, body: &str) -> Function {
    accepted(&shader(definitions, body)).program.function.unwrap()
}

/// The length of each table, and how many local arrays there are.
fn arrays(function: &Function) -> (Vec<usize>, usize) {
    let lengths = function.variables.iter().map(|variable| variable.contents.len());
    let used = function.variables.iter().zip(function.used_variables());
    let locals = used.filter(|(variable, is_used)| {
        *is_used && variable.storage == Storage::Local && variable.length.is_some()
    });
    (lengths.filter(|length| *length > 0).collect(), locals.count())
}

#[test]
fn there_is_one_copy_for_each_type() {
    let definitions = table("+t+", 256)
        + "(defconstant +alias+ +t+) (defun pick (table at) (aref table at))
           (defstruct holder (numbers (:array :uint 256)))
           (defconstant +held+ (make-holder :numbers +t+))
           (defun pick-held (holder at) (aref (holder-numbers holder) at))";
    for (body, tables) in [
        ("(setf total (aref +t+ total))".repeat(160), &[256][..]),
        ("(setf total (pick +t+ total))".repeat(20), &[256]),
        ("(setf total (pick-held +held+ total))".repeat(20), &[256]),
        ("(let ((own +t+)) (setf total (+ (aref own n) (aref +alias+ i))))".into(), &[256]),
        ("(setf total (aref +t+ n) (aref floats 0) (aref +t+ i))".repeat(3), &[256, 256]),
        ("(setf total (+ (aref +t+ 3) (pick +t+ (+ 1 2)) (pick-held +held+ 9)))".into(), &[]),
    ] {
        assert_eq!(arrays(&function(&definitions, &body)), (tables.to_vec(), 0), "{body}");
    }
}

#[test]
fn the_largest_table_may_be_used_often_and_at_many_types() {
    let types = ["uint8", "int16", "int", "uint", "int64", "half", "float"];
    let uses = types.map(|ty| format!("(incf total (uint (the :{ty} (aref +t+ total))))"));
    let (tables, _) = arrays(&function(&table("+t+", 16_384), &uses.concat().repeat(10)));
    assert_eq!(tables, [16_384; 6]);
}

#[test]
fn a_table_may_be_made_of_many_reads_of_another() {
    let derived = |name: &str, from: &str| {
        let reads: String = (0..256).map(|at| format!("(aref {from} {})", 255 - at)).collect();
        format!("(defconstant {name} #({reads}))")
    };
    let definitions = table("+a+", 256) + &derived("+b+", "+a+") + &derived("+c+", "+b+");
    let function = function(&definitions, "(setf total (+ (aref +c+ n) (aref +a+ i)))");
    assert_eq!(arrays(&function), (vec![256], 0));
}

#[test]
fn a_mistake_at_one_type_belongs_to_that_use() {
    let definitions = "(defconstant +t+ #(1 300)) (defconstant +u+ #((aref +t+ 0) 2))";
    for name in ["+t+", "+u+"] {
        let body = format!("(setf total (aref +t+ n)) (the :uint8 (aref {name} n))");
        refused(&shader(definitions, &body), Literal, name, "300 does not fit in :UINT8");
    }
    let unused_type = shader("(defconstant +t+ #(1 #xFFFFFFFF))", "(setf total (aref +t+ n))");
    accepted(&unused_type);
    refused("(defconstant +t+ #(1 (aref +t+ 0)))", Recursion, "+t+", "by way of itself");
}

#[test]
fn a_long_chain_of_tables_is_refused_and_does_not_overflow_the_stack() {
    let link = |n: u32| format!("(defconstant +t{n}+ #((aref +t{}+ 0)))", n - 1);
    let text = String::from_iter((1..300).rev().map(link)) + "(defconstant +t0+ #(1))";
    let compile = move || compile_text(&text).1;
    let refusals = std::thread::Builder::new().stack_size(4 << 20).spawn(compile);
    let refusals = refusals.unwrap().join().unwrap();
    assert!(!refusals.is_empty() && refusals.iter().all(|refusal| refusal.kind == Limit));
}

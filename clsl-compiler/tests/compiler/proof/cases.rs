//! Shaders that have no race, each with the small changes that give it one.
//!
//! A case is a paragraph of a file here. Its first line is a comment that names it, and may end with
//! `@` and a workgroup size. `{a | b | c}` in its body reads as `a`, and makes two more shaders, which
//! are racy. A choice that starts with `!` races only in a dispatch that no test makes.

pub struct Case {
    pub name: String,
    pub text: String,
    pub is_racy: bool,
    /// Whether a small dispatch shows its race.
    pub is_shown: bool,
}

pub const FILES: [&str; 5] = [
    include_str!("workgroup.lisp"),
    include_str!("phases.lisp"),
    include_str!("dispatch.lisp"),
    include_str!("counters.lisp"),
    include_str!("memory.lisp"),
];

/// A shader `S` with this workgroup size, these further options and this body.
pub fn shader(size: &str, options: &str, body: &str) -> String {
    format!(
        "(defstruct span (low :uint) (high :uint))
         (defstruct item (colour :uvec4) (mass :uint) (spare :uvec3))
         (define-shader s (:compute :workgroup-size ({size}) {options})
             (&uniform (src (:array :uint) :storage :read)
                       (dst (:array :uint) :storage :read-write)
                       (triples (:array :uvec3) :storage :read-write)
                       (items (:array item) :storage :read-write)
                       (bytes (:array :uint8) :storage :read-write)
                       (picture (:image-2d :r32ui) :storage :read-write)
                       (n :uint) (m :uint) (k :int)
              &shared (tile (:array :uint 128)) (grid (:array :uint (8 9))) (total :uint)
                      (spans (:array span 64)) (quads (:array :uvec4 64)))
           (symbol-macrolet ((me (local-invocation-index))
                             (lx (x (local-invocation-id)))
                             (ly (y (local-invocation-id)))
                             (i (x (global-invocation-id)))
                             (j (y (global-invocation-id)))
                             (group (x (workgroup-id)))
                             (all (* (x (workgroup-size)) (x (num-workgroups)))))
             (macrolet ((put (array &rest at) `(setf (aref ,array ,@at) 1))
                        (see (array &rest at) `(atomic-incf (aref (aref triples 0) 0) (aref ,array ,@at))))
               {body})))"
    )
}

pub fn cases(file: &str) -> Vec<Case> {
    let mut all = Vec::new();
    for paragraph in file.split("\n\n") {
        let (title, body) = paragraph.split_once('\n').expect("a case has a title and a body");
        let (name, size) = title.split_once(" @ ").unwrap_or((title, "64"));
        let pieces =
            Vec::from_iter(body.split(['{', '}']).map(|piece| Vec::from_iter(piece.split('|'))));
        let changes = pieces
            .iter()
            .enumerate()
            .flat_map(|(at, piece)| (1..piece.len()).map(move |to| (at, to)));
        for (at, to) in [(0, 0)].into_iter().chain(changes) {
            let choice = |own: usize| pieces[own][if own == at { to } else { 0 }];
            let body = String::from_iter((0..pieces.len()).map(choice)).replace('!', "");
            let (is_racy, change) = (to > 0, choice(at).trim());
            all.push(Case {
                name: if is_racy {
                    format!("{name}, with `{change}` in choice {}", at / 2)
                } else {
                    name.into()
                },
                text: shader(size, "", &body),
                is_racy,
                is_shown: is_racy && !change.starts_with('!'),
            });
        }
    }
    all
}

//! The Rust part of a macro call: attributes, visibility, `unsafe`, the name and `:use`.

use crate::error::Error;
use crate::path::Import;
use crate::tokens::{self, Piece, PieceKind, Positions, Reader};
use clsl_compiler::read::Lexeme;
use proc_macro2::{Group, Span, TokenStream, TokenTree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Shader,
    Library,
    File,
}

pub struct Call {
    /// The path of the crate `clsl`.
    pub clsl: TokenTree,
    /// The macro's input, to be given again once the imports have added to it.
    pub input: TokenStream,
    /// What each import has added.
    pub answers: Vec<Group>,
    pub kind: Kind,
    pub positions: Positions,
    pub header: Header,
    pub name: Piece,
    /// What follows the name.
    pub rest: Vec<Piece>,
    /// The refusal of source past the limit, of which only the start is here.
    pub too_long: Option<Error>,
}

/// What can stand before the name.
#[derive(Default)]
pub struct Header {
    pub attributes: TokenStream,
    /// The `#[cfg]`s among the attributes, which every item made must have.
    pub conditions: TokenStream,
    pub has_doc: bool,
    pub visibility: TokenStream,
    pub unsafety: Option<Span>,
    definitions: Vec<Piece>,
}

impl Kind {
    fn usage(self) -> &'static str {
        match self {
            Kind::Shader => {
                "a shader is written as its name, options, parameters and body, as in\n\
                 define_shader! { pub scale (:compute) (&uniform (factor :float)) ... }"
            }
            Kind::Library => {
                "a library is written as its name and its definitions, as in\n\
                 define_library! { pub geometry (defun square (x) (* x x)) }"
            }
            Kind::File => {
                "a file is included by a name and a path, as in\n\
                 include_library!(pub physics, \"shaders/physics.lisp\");"
            }
        }
    }
}

impl Call {
    pub fn parse(input: TokenStream) -> Result<Call, Error> {
        let trees: Vec<TokenTree> = input.clone().into_iter().collect();
        let [clsl, kind, TokenTree::Group(body), answers @ ..] = &trees[..] else {
            return Err(Error::new(Span::call_site(), "only clsl's own macros call this one."));
        };
        let kind = match &*kind.to_string() {
            "shader" => Kind::Shader,
            "library" => Kind::Library,
            _ => Kind::File,
        };
        let answers = answers.iter().filter_map(|tree| match tree {
            TokenTree::Group(group) => Some(group.clone()),
            _ => None,
        });
        let (body, too_long) = tokens::within_limit(body.stream());
        let positions = Positions::of(&body);
        let mut rest = tokens::pieces(body, positions, false);
        let (mut header, length) = Header::parse(&rest, kind, positions);
        rest.drain(..length);
        if rest.is_empty() {
            rest = header.take_whole_shader(positions).unwrap_or_default();
        }
        if rest.first().and_then(Piece::atom).is_none() {
            let place = rest.first().or(header.definitions.last());
            let usage = Error::new(place.map_or(Span::call_site(), Piece::first), kind.usage());
            return Err(too_long.unwrap_or(usage));
        }
        let (clsl, name) = (clsl.clone(), rest.remove(0));
        Ok(Call {
            clsl,
            input,
            answers: answers.collect(),
            kind,
            positions,
            header,
            name,
            rest,
            too_long,
        })
    }

    /// The name, as it is written.
    pub fn name(&self) -> &str {
        self.name.atom().unwrap_or_default()
    }

    /// Whether another procedural macro has given all the tokens one span.
    pub fn has_lost_positions(&self) -> bool {
        let is_at_name = |piece: &Piece| piece.first().start() == self.name.first().start();
        self.positions == Positions::Lines
            && self.kind != Kind::File
            && !self.rest.is_empty()
            && self.rest.iter().all(is_at_name)
    }

    /// The path of an included file, and the span of its string.
    pub fn path(&self) -> Result<(&str, Span), Error> {
        let is_comma = |piece: &&Piece| piece.trees[0].to_string() == ",";
        match self.rest.iter().filter(|piece| !is_comma(piece)).collect::<Vec<_>>()[..] {
            [piece @ Piece { kind: PieceKind::String(path), .. }] => Ok((path, piece.first())),
            _ => Err(Error::new(self.rest.last().unwrap_or(&self.name).first(), self.kind.usage())),
        }
    }

    fn elements(&self, group: &Group) -> Vec<Piece> {
        tokens::pieces(group.stream(), self.positions, true)
    }

    /// The pieces of the list at `index` after the name.
    fn list(&self, index: usize) -> Vec<Piece> {
        self.rest.get(index).and_then(Piece::list).map_or(Vec::new(), |group| self.elements(group))
    }

    /// Where a library's `(:use ...)` is. Only `(:deny ...)` may come before it.
    fn use_index(&self) -> Option<usize> {
        let starts_with =
            |index, keyword| self.list(index).first().is_some_and(|head| head.is_atom(keyword));
        (0..)
            .find(|index| !starts_with(*index, ":deny"))
            .filter(|index| starts_with(*index, ":use"))
    }

    /// The libraries that the tokens name in `:use`.
    pub fn imports(&self, errors: &mut Vec<Error>) -> Vec<Import> {
        let paths = match self.kind {
            Kind::Shader => self.take_use(&mut self.list(0), errors),
            Kind::Library => self.use_index().map_or(Vec::new(), |at| self.list(at).split_off(1)),
            Kind::File => Vec::new(),
        };
        Import::of_pieces(&paths, errors)
    }

    /// Removes each `:use` and its value from a shader's options, and gives the paths.
    fn take_use(&self, options: &mut Vec<Piece>, errors: &mut Vec<Error>) -> Vec<Piece> {
        let mut paths = Vec::new();
        while let Some(index) = options.iter().position(|option| option.is_atom(":use")) {
            let keyword = options.remove(index);
            let value = (index < options.len()).then(|| options.remove(index));
            match value.as_ref().and_then(Piece::list) {
                Some(group) => paths.extend(self.elements(group)),
                None => errors.push(Error {
                    first: keyword.first(),
                    last: value.as_ref().unwrap_or(&keyword).last(),
                    message: ":USE takes a list of Rust paths, as in :use (crate::geometry)."
                        .into(),
                }),
            }
        }
        paths
    }

    /// Gives `reader` the forms of a `define_shader!` or a `define_library!`.
    pub fn feed(&self, reader: &mut Reader) {
        match self.kind {
            Kind::Shader => self.feed_shader(reader),
            Kind::Library => match self.use_index() {
                Some(at) => {
                    reader.pieces(&self.rest[..at]);
                    reader.pieces(&self.rest[at + 1..]);
                }
                None => reader.pieces(&self.rest),
            },
            Kind::File => {}
        }
    }

    fn feed_shader(&self, reader: &mut Reader) {
        reader.pieces(&self.header.definitions);
        reader.push(Lexeme::Open, self.name.first());
        reader.push(Lexeme::Atom("define-shader"), self.name.first());
        reader.pieces(std::slice::from_ref(&self.name));
        let options = self.rest.first().and_then(Piece::list);
        if let Some(group) = options {
            let mut options = self.list(0);
            self.take_use(&mut options, &mut Vec::new());
            reader.push(Lexeme::Open, group.span());
            reader.pieces(&options);
            if let Some(span) = self.header.unsafety {
                reader.push(Lexeme::Atom(":unsafe"), span);
                reader.push(Lexeme::Atom("t"), span);
            }
            reader.push(Lexeme::Close, group.span());
        }
        reader.pieces(&self.rest[usize::from(options.is_some())..]);
        reader.push(Lexeme::Close, self.name.last());
    }
}

impl Header {
    /// Whether other crates can see the item.
    pub fn is_public(&self) -> bool {
        self.visibility.clone().into_iter().count() == 1
    }

    /// The header that `pieces` start with, and how many of them it takes.
    fn parse(pieces: &[Piece], kind: Kind, positions: Positions) -> (Header, usize) {
        let mut header = Header::default();
        for (index, piece) in pieces.iter().enumerate() {
            let follows_pub = index > 0 && pieces[index - 1].atom() == Some("pub");
            match &piece.kind {
                PieceKind::Attribute(name) => {
                    header.attributes.extend(piece.trees.clone());
                    header.conditions.extend(piece.trees.iter().filter(|_| name == "cfg").cloned());
                    header.has_doc |= name == "doc";
                }
                PieceKind::Atom(word) if word == "pub" => {
                    header.visibility.extend(piece.trees.clone())
                }
                PieceKind::Atom(word) if word == "unsafe" => header.unsafety = Some(piece.first()),
                PieceKind::List(group) if follows_pub && is_restriction(group, positions) => {
                    header.visibility.extend(piece.trees.clone());
                }
                PieceKind::List(_) | PieceKind::Refused(_) if kind == Kind::Shader => {
                    header.definitions.push(piece.clone());
                }
                _ => return (header, index),
            }
        }
        (header, pieces.len())
    }

    /// The name and the rest of a shader that is written as in a library, `(define-shader ...)`.
    fn take_whole_shader(&mut self, positions: Positions) -> Option<Vec<Piece>> {
        let mut pieces = tokens::pieces(self.definitions.last()?.list()?.stream(), positions, true);
        self.definitions
            .pop_if(|_| pieces.first().is_some_and(|head| head.is_atom("define-shader")))?;
        Some(pieces.split_off(1))
    }
}

/// Whether `group` is the `(crate)` of `pub(crate)`, or the like.
fn is_restriction(group: &Group, positions: Positions) -> bool {
    let pieces = tokens::pieces(group.stream(), positions, true);
    matches!(pieces.first().and_then(Piece::atom), Some("crate" | "super" | "self" | "in"))
}

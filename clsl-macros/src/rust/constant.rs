//! A `defconstant` as a Rust constant.

use super::Generator;
use clsl_compiler::LibraryId;
use clsl_compiler::output::{DataType, Defconstant};
use clsl_ir::Scalar;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

impl Generator<'_> {
    /// The item, unless Rust cannot name the constant's type here.
    pub(super) fn constant(&mut self, name: &Ident, constant: &Defconstant) -> Option<TokenStream> {
        let value = match constant.ty.innermost() {
            _ if constant.scalars.is_empty() => self.assembled(constant),
            DataType::Struct(library, _)
                if *library == LibraryId::ROOT || self.path(*library).is_some() =>
            {
                self.assembled(constant)
            }
            _ => self.value(&constant.ty, &mut constant.scalars.iter())?,
        };
        let ty = self.data_type(&constant.ty);
        Some(quote!(#[allow(clippy::approx_constant)] pub const #name: #ty = #value;))
    }

    /// A constant that holds structs, whose slots only their own library knows, or that was refused.
    fn assembled(&self, constant: &Defconstant) -> TokenStream {
        let clsl = self.clsl;
        let scalars =
            constant.scalars.iter().zip(&constant.offsets).map(|((scalar, bits), offset)| {
                let (offset, size) = (*offset as usize, scalar.size() as usize);
                quote!((#offset, #size, #bits))
            });
        quote!(#clsl::__private::assemble(&[#(#scalars),*]))
    }

    fn value(
        &self,
        ty: &DataType,
        scalars: &mut std::slice::Iter<(Scalar, u64)>,
    ) -> Option<TokenStream> {
        match ty {
            DataType::Scalar(_) => scalars.next().map(|&(scalar, bits)| self.scalar(scalar, bits)),
            DataType::Array(element, length) => {
                let elements = (0..*length).map(|_| self.value(element, scalars));
                let elements = elements.collect::<Option<Vec<_>>>()?;
                Some(quote!([#(#elements),*]))
            }
            DataType::Struct(..) | DataType::Unknown => None,
        }
    }

    fn scalar(&self, scalar: Scalar, bits: u64) -> TokenStream {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        let unused = 64 - 8 * scalar.size();
        let literal = match scalar {
            Scalar::Bool => return if bits == 0 { quote!(false) } else { quote!(true) },
            Scalar::Float if single.is_finite() => Literal::f32_unsuffixed(single),
            Scalar::Double if double.is_finite() => Literal::f64_unsuffixed(double),
            _ if scalar.is_float() => {
                let (ty, bits) = (self.scalar_type(scalar), Literal::u64_unsuffixed(bits));
                return quote!(#ty::from_bits(#bits));
            }
            _ if scalar.is_signed() => Literal::i64_unsuffixed((bits << unused) as i64 >> unused),
            _ => Literal::u64_unsuffixed(bits),
        };
        quote!(#literal)
    }
}

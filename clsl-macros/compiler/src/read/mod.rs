//! The reader: text to forms.

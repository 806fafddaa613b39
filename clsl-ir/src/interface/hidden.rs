//! The inputs and outputs that clsl's devices give a shader beyond its own.
//!
//! **The block** is an array of words: [`HEADER_WORDS`] about the dispatch, then two for each buffer
//! in [`Program::bindings`](crate::Program::bindings), then the plain uniforms' bytes. A buffer's
//! two words are the bytes between the start of its bound range and its first element, and its
//! length in elements. The bound range starts at a multiple of [`BINDING_ALIGNMENT`] bytes, and the
//! first element at a multiple of [`element_alignment`].
//!
//! **The log** is a buffer of words that dispatches may share: at [`LOG_CURSOR`] the words claimed so
//! far, at [`LOG_DROPPED`] the count of records with no room, and from [`LOG_RECORDS`] the records.
//! A record is the block's [`LOG_TAG`], a message's index, and its values. One is written, whole, if
//! its cursor is below the buffer's length less `LOG_RECORDS + MAX_RECORD_WORDS`.
//!
//! **The failure** is [`MAX_RECORD_WORDS`] words of one dispatch's own, the first of them zero: the
//! count of failed assertions, then for the first of them the message's index, three words that
//! name the invocation, and the message's values. Those three are the global id; the vertex and
//! instance indices; or the pixel.

/// Block words 0 to 2: added to each workgroup's id, if [`SPLIT`].
pub const BASE_WORKGROUP: u32 = 0;
/// Block words 3 to 5: the whole dispatch's workgroup counts, if [`SPLIT`].
pub const WORKGROUP_COUNT: u32 = 3;
/// Block words 6 to 8: `(invocation-count)`, or zeros for whole workgroups.
pub const INVOCATION_COUNT: u32 = 6;
/// Block word 9: the first word of each log record, by which the runtime knows its program.
pub const LOG_TAG: u32 = 9;
/// The words of the block before its buffers'.
pub const HEADER_WORDS: u32 = 10;
/// The push constants that every Vulkan device has, in bytes.
pub const PUSH_CONSTANT_BYTES: u32 = 128;

/// The id of a `bool` specialization constant: some buffer starts inside its bound range.
pub const OFFSETS: u32 = 0x1000;
/// The id of a `bool` specialization constant: this is one part of a larger dispatch.
pub const SPLIT: u32 = 0x1001;
/// The id of a `bool` specialization constant: invocations past the count end at once.
pub const EXACT: u32 = 0x1002;

/// The word of the log that counts the words claimed after [`LOG_RECORDS`].
pub const LOG_CURSOR: u32 = 0;
/// The word of the log that counts dropped records.
pub const LOG_DROPPED: u32 = 1;
/// The word of the log where records start.
pub const LOG_RECORDS: u32 = 2;
/// The most words in one record of the log, or in a failure.
pub const MAX_RECORD_WORDS: u32 = 64;
/// The words of a failure before its message's values.
pub const FAILURE_HEADER_WORDS: u32 = 5;

/// The size of the widest access, and so the least alignment of a bound range.
pub const BINDING_ALIGNMENT: u32 = 16;

/// The alignment that shaders count on for elements of `size` bytes.
pub fn element_alignment(size: u32) -> u32 {
    1 << size.trailing_zeros().min(BINDING_ALIGNMENT.trailing_zeros())
}

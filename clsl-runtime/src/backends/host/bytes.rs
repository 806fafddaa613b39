//! Zeroed memory that can fail to be had.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// The bytes of every live allocation.
static HELD: AtomicU64 = AtomicU64::new(0);

/// Linux promises memory that it lacks, and kills the process that then touches it.
static CAPACITY: LazyLock<u64> = LazyLock::new(|| {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let machine = read("/proc/meminfo");
    let kibibytes = |name| {
        let line = machine.lines().find_map(|line| line.strip_prefix(name))?;
        line.split_whitespace().next()?.parse::<u64>().ok()
    };
    let swap = kibibytes("SwapTotal:").unwrap_or(0);
    let total = kibibytes("MemTotal:").map(|memory| 1024 * (memory + swap));
    let container = read("/sys/fs/cgroup/memory.max").trim().parse().ok();
    total.into_iter().chain(container).min().unwrap_or(u64::MAX)
});

pub(super) struct AlignedBytes {
    block: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns plain bytes, and gives out only raw pointers to them.
unsafe impl Send for AlignedBytes {}
// SAFETY: as above.
unsafe impl Sync for AlignedBytes {}

impl AlignedBytes {
    pub fn zeroed(bytes: u64) -> Option<AlignedBytes> {
        // Asking the allocator for the alignment would make it write the zeros, page by page.
        let size = usize::try_from(bytes).ok()?.checked_add(ALIGNMENT)?;
        let layout = Layout::from_size_align(size, 1).ok()?;
        let claim = |held: u64| held.checked_add(size as u64).filter(|&all| all <= *CAPACITY);
        HELD.fetch_update(Relaxed, Relaxed, claim).ok()?;
        // SAFETY: the size is not zero.
        let block = NonNull::new(unsafe { alloc_zeroed(layout) });
        if block.is_none() {
            HELD.fetch_sub(size as u64, Relaxed);
        }
        Some(AlignedBytes { block: block?, layout })
    }

    /// The first byte, aligned to a cache line.
    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.block.as_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.layout.size() - ALIGNMENT
    }

    #[inline]
    pub fn items_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        // SAFETY: the bytes are initialised, aligned and borrowed exclusively, and any are a `T`.
        unsafe { std::slice::from_raw_parts_mut(self.start().cast(), self.len() / size_of::<T>()) }
    }
}

impl Drop for AlignedBytes {
    fn drop(&mut self) {
        // SAFETY: the block came from the global allocator with this layout.
        unsafe { dealloc(self.block.as_ptr(), self.layout) };
        HELD.fetch_sub(self.layout.size() as u64, Relaxed);
    }
}

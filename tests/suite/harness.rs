//! The suite's own checks can fail.

use crate::support::{assert_same, on_every_device, spirv_val};
use clsl::Error;

#[test]
#[should_panic(expected = "the test's own error")]
fn an_error_fails_the_test() {
    on_every_device(|_| Err(Error::invalid("the test's own error")));
}

#[test]
#[should_panic(expected = "element 1 of 2 is 2, not 3")]
fn a_difference_is_found() {
    assert_same(&[1, 2], &[1, 3]);
}

#[test]
fn spirv_val_refuses_a_module_with_no_entry_point() {
    if let Some(verdict) = spirv_val(&[0x0723_0203, 0x0001_0500, 0, 1, 0]) {
        assert!(verdict.is_err_and(|complaint| complaint.contains("Missing")));
    }
}

#[cfg(feature = "vulkan")]
#[test]
fn two_writes_with_no_barrier_fail_the_test() {
    use clsl::vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
    use clsl::vulkano::command_buffer::{CommandBufferLevel, RecordingCommandBuffer};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    let mut is_watched = false;
    let record = |device: &clsl::Device| {
        let (queue, buffer) = (device.vulkano_queue()?, device.zeros::<u32>(4)?);
        is_watched = !queue.device().instance().enabled_layers().is_empty();
        let pools = StandardCommandBufferAllocator::new(queue.device().clone(), Default::default());
        let (family, level) = (queue.queue_family_index(), CommandBufferLevel::Primary);
        let mut commands = RecordingCommandBuffer::new(
            std::sync::Arc::new(pools),
            family,
            level,
            Default::default(),
        )
        .unwrap();
        // SAFETY: the commands are never submitted.
        unsafe {
            let target = buffer.to_vulkano()?;
            commands.fill_buffer(&target, 1).unwrap().fill_buffer(&target, 2).unwrap();
        }
        Ok(())
    };
    let test = || crate::support::on_devices(|info| info.kind.is_vulkan(), record);
    let message = catch_unwind(AssertUnwindSafe(test))
        .err()
        .map(|panic| *panic.downcast::<String>().unwrap());
    assert_eq!(message.is_some_and(|message| message.contains("WRITE-AFTER-WRITE")), is_watched);
}

//! A service thread that is held up in the kernel, while other threads go on.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use vline::backend::{Allocation, Backend, Commit, Fact, Layer, Refusal};
use vline::{Display, DisplayInfo, Error, FenceSignal, FlipKind, Fourcc, Span, Time};
use vline_tests::{Profile, Rig, World, ms};

/// A display whose flips complete at once.
#[derive(Debug)]
struct Stallable {
    info: DisplayInfo,
    flips: Mutex<VecDeque<Fact>>,
    /// A receiver that is put here holds the service thread up until its sender is dropped.
    stall: Arc<Mutex<Option<mpsc::Receiver<()>>>>,
}

impl Backend for Stallable {
    fn info(&self) -> DisplayInfo {
        self.info.clone()
    }

    fn next_fact(&self) -> Time {
        if self.flips.lock().unwrap().is_empty() { Time::NEVER } else { Time::default() }
    }

    fn poll_fact(&self, _: Time) -> Option<Fact> {
        self.flips.lock().unwrap().pop_front()
    }

    fn set_watching(&self, _: bool, _: Time) {}

    fn maintain(&self, now: Time) -> Time {
        let stall = self.stall.lock().unwrap().take();
        stall.into_iter().flatten().for_each(drop);
        now + ms(1)
    }

    fn test(&self, _: &[Layer]) -> Result<(), Error> {
        Ok(())
    }

    fn commit(&self, commit: Commit, layers: &[Layer], now: Time) -> Result<FlipKind, Refusal> {
        let is_service = thread::current().name() == Some("vline");
        assert!(is_service || !layers.is_empty(), "a blank blocks the program's own thread");
        self.flips.lock().unwrap().push_back(Fact::Flip { id: commit.id, at: now });
        Ok(FlipKind::Synchronized)
    }

    fn create_buffer(&self, _: (u32, u32), _: Fourcc) -> Result<(Allocation, u32), Error> {
        Ok((Allocation { handle: Box::new(()), memory: None }, 0))
    }
}

#[test]
fn p2_a_present_leaves_another_threads_blank_to_the_service_thread() {
    let (info, stall) = (Display::open_virtual(Profile::immediate()).info(), Arc::default());
    let backend = Stallable { info, flips: Mutex::default(), stall: Arc::clone(&stall) };
    let rig = Rig::new(Display::from_backend(backend), World::Kernel, None);
    rig.start(3, Span::ZERO);
    let (release, held) = mpsc::channel();
    *stall.lock().unwrap() = Some(held);
    while stall.lock().unwrap().is_some() {
        rig.sleep(ms(1));
    }

    // The end of a frame whose fence never signals tells that the blank has been ordered.
    let [witness, racer] = [(); 2].map(|()| rig.wait_origin().unwrap());
    let (token, gpu) = (witness.token(), FenceSignal::default());
    rig.present(witness, &[rig.plane().fence(gpu.fence())]).unwrap();
    let other = rig.clone();
    let blanker = World::Kernel.spawn(move || other.blank());
    rig.record(token);
    let token = rig.show(racer);

    drop(release);
    blanker.join().unwrap();
    rig.shown(token);
}

//! The images that a swapchain makes itself, kept in step with the mode and the period.

use std::sync::Arc;

use vline::Span;

use crate::plan::{Maker, Plan};
use crate::slot::Slot;
use crate::{Error, Queue};

pub(super) struct Images {
    pub maker: Maker,
    pub plan: Plan,
    pub slots: Vec<Arc<Slot>>,
    /// Where the search for a free image starts, so that they take turns.
    pub next: usize,
    /// The display no longer takes images of this plan.
    pub is_refused: bool,
    /// Replaced images that the renderer or the GPU may still be using.
    retired: Vec<Arc<Slot>>,
}

impl Images {
    pub fn new(maker: Maker) -> Result<Self, Error> {
        let (plan, first) = maker.plan(&maker.config.formats)?;
        let (slots, retired) = (vec![Arc::new(first)], Vec::new());
        let mut images = Self { maker, plan, slots, next: 0, is_refused: false, retired };
        images.fill()?;
        Ok(images)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Slot>> {
        self.slots.iter().chain(&self.retired)
    }

    /// Catches up with the pipeline, without waiting for anything.
    ///
    /// # Safety
    /// No other thread uses `queue`.
    pub unsafe fn update(&mut self, queue: Queue) -> Result<(), Error> {
        let maker = &self.maker;
        if self.is_refused || maker.extent() != self.plan.extent {
            // The renderer's pipelines were compiled for the format.
            let (plan, first) = maker.plan(&[self.plan.format.vulkan])?;
            self.retired.append(&mut self.slots);
            self.slots.push(Arc::new(first));
            (self.plan, self.next, self.is_refused) = (plan, 0, false);
        }
        for slot in self.slots.iter_mut().filter(|slot| slot.has_failed_export()) {
            self.retired.push(std::mem::replace(slot, Arc::new(maker.slot(&self.plan)?)));
        }
        for index in (0..self.retired.len()).rev() {
            if let Some(slot) = Arc::get_mut(&mut self.retired[index]) {
                // SAFETY: nothing else has the image, and the caller vouches for the queue.
                unsafe { slot.spend(queue) }?;
                // If it is still on screen, its framebuffer keeps the memory.
                if slot.wait_for_gpu(Span::ZERO)? {
                    self.retired.swap_remove(index);
                }
            }
        }
        self.fill()
    }

    pub fn grow_to(&mut self, count: usize) -> Result<(), Error> {
        while self.slots.len() < count {
            self.slots.push(Arc::new(self.maker.slot(&self.plan)?));
        }
        Ok(())
    }

    /// None goes when the period shrinks, since an adaptive loop changes it all the time.
    fn fill(&mut self) -> Result<(), Error> {
        let period = self.maker.pipeline.frame_interval().map_or(1, |(_, period)| period.get());
        self.grow_to(self.maker.config.min_images.max(period + 1))
    }
}

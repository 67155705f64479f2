//! An atomic commit as plain data: all that the kernel is told.

pub(crate) use drm::control::AtomicCommitFlags as Flags;

/// A property of one KMS object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub object: u32,
    pub property: u32,
}

/// Property assignments in the layout of `DRM_IOCTL_MODE_ATOMIC`. Reusing one keeps its memory.
#[derive(Debug)]
pub(crate) struct Request {
    pub flags: Flags,
    pub user_data: u64,
    objects: Vec<u32>,
    counts: Vec<u32>,
    properties: Vec<u32>,
    values: Vec<u64>,
}

impl Request {
    pub fn new(flags: Flags) -> Self {
        let (objects, counts, properties, values) = Default::default();
        Self { flags, user_data: 0, objects, counts, properties, values }
    }

    /// Empties the request, with room for `assignments` before it allocates again.
    pub fn reset(&mut self, flags: Flags, assignments: usize) {
        self.flags = flags;
        self.user_data = 0;
        for array in [&mut self.objects, &mut self.counts, &mut self.properties] {
            array.clear();
            array.reserve(assignments);
        }
        self.values.clear();
        self.values.reserve(assignments);
    }

    pub fn set(&mut self, key: Key, value: u64) {
        match self.counts.last_mut() {
            Some(count) if self.objects.last() == Some(&key.object) => *count += 1,
            _ => {
                self.objects.push(key.object);
                self.counts.push(1);
            }
        }
        self.properties.push(key.property);
        self.values.push(value);
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Objects, the number of assignments to each, then all their properties and values.
    pub fn arrays(&self) -> (&[u32], &[u32], &[u32], &[u64]) {
        (&self.objects, &self.counts, &self.properties, &self.values)
    }
}

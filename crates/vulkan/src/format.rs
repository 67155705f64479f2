//! Agreeing on formats and modifiers. Nothing here calls a driver.

use ash::vk::Format as Vk;
use vline::{Fourcc, Modifier, PlaneFormat};

/// One way to store a pixel, by its names in Vulkan and in KMS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    pub vulkan: Vk,
    /// The same bits with the other transfer function.
    pub twin: Option<Vk>,
    pub fourcc: Fourcc,
}

impl Format {
    pub const BYTES_PER_PIXEL: usize = 4;

    /// Vulkan names bytes in memory order, and KMS the bits of a little-endian word from the top.
    pub const ALL: [Self; 6] = [
        Self::new(Vk::B8G8R8A8_SRGB, Some(Vk::B8G8R8A8_UNORM), Fourcc::Xrgb8888),
        Self::new(Vk::B8G8R8A8_UNORM, Some(Vk::B8G8R8A8_SRGB), Fourcc::Xrgb8888),
        Self::new(Vk::R8G8B8A8_SRGB, Some(Vk::R8G8B8A8_UNORM), Fourcc::Xbgr8888),
        Self::new(Vk::R8G8B8A8_UNORM, Some(Vk::R8G8B8A8_SRGB), Fourcc::Xbgr8888),
        Self::new(Vk::A2R10G10B10_UNORM_PACK32, None, Fourcc::Xrgb2101010),
        Self::new(Vk::A2B10G10R10_UNORM_PACK32, None, Fourcc::Xbgr2101010),
    ];

    const fn new(vulkan: Vk, twin: Option<Vk>, fourcc: Fourcc) -> Self {
        Self { vulkan, twin, fourcc }
    }

    pub fn of(vulkan: Vk) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.vulkan == vulkan)
    }

    /// The layouts in which a plane can show this format.
    pub fn modifiers_on(self, plane: &[PlaneFormat]) -> &[Modifier] {
        match plane.iter().find(|listed| listed.format == self.fourcc) {
            // Vulkan has no implicit layouts, and linear is the one that every such driver takes.
            Some(listed) if listed.modifiers.is_empty() => &[Modifier::Linear],
            Some(listed) => &listed.modifiers,
            None => &[],
        }
    }
}

/// A memory layout that a driver can render to and export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tiling {
    pub modifier: Modifier,
    /// More than one where compression keeps data beside the pixels.
    pub memory_planes: usize,
}

pub(crate) const MAX_MEMORY_PLANES: usize = 4;

/// The driver's tilings that a plane takes too, in the driver's order.
pub(crate) fn shared_tilings(driver: &[Tiling], plane: &[Modifier]) -> Vec<Tiling> {
    let shared = driver.iter().filter(|tiling| {
        tiling.modifier != Modifier::Invalid
            && (1..=MAX_MEMORY_PLANES).contains(&tiling.memory_planes)
            && plane.contains(&tiling.modifier)
    });
    shared.copied().collect()
}

/// What came of an image that the driver laid out in one of the tilings offered.
pub(crate) enum Trial<T> {
    Shown(T),
    /// The display refused this modifier.
    Refused(Modifier),
    /// The driver made no image from any of them.
    NotMade,
}

/// Offers tilings until the display takes the driver's choice.
///
/// A listed modifier can still fail, as when a large mode leaves too little bandwidth. The next
/// best is then tried, and linear, which is slowest to render to, only when nothing else is left.
pub(crate) fn first_shown<T, E>(
    tilings: &[Tiling],
    mut attempt: impl FnMut(&[Tiling]) -> Result<Trial<T>, E>,
) -> Result<Option<T>, E> {
    let (linear, tiled): (Vec<Tiling>, _) =
        tilings.iter().partition(|tiling| tiling.modifier == Modifier::Linear);
    for mut offered in [tiled, linear] {
        while !offered.is_empty() {
            let refused = match attempt(&offered)? {
                Trial::Shown(image) => return Ok(Some(image)),
                Trial::Refused(modifier) => offered.iter().position(|t| t.modifier == modifier),
                Trial::NotMade => None,
            };
            let Some(index) = refused else { break };
            offered.remove(index);
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use vline::Modifier::{I915_x_tiled as X, I915_y_tiled_ccs as Ccs, Invalid, Linear};

    use super::*;

    fn tilings<const N: usize>(list: [(Modifier, usize); N]) -> [Tiling; N] {
        list.map(|(modifier, memory_planes)| Tiling { modifier, memory_planes })
    }

    /// What is offered to a driver that picks the last, until the display takes `good`.
    fn offers(good: Option<Modifier>) -> (Vec<Vec<Modifier>>, Option<Modifier>) {
        let mut offers = Vec::new();
        let shown = first_shown(&tilings([(Linear, 1), (X, 1), (Ccs, 2)]), |offered| {
            offers.push(offered.iter().map(|tiling| tiling.modifier).collect());
            let pick = offered.last().unwrap().modifier;
            Ok::<_, ()>(if Some(pick) == good { Trial::Shown(pick) } else { Trial::Refused(pick) })
        });
        (offers, shown.unwrap())
    }

    #[test]
    fn twins_name_each_other_and_share_a_fourcc() {
        for format in Format::ALL {
            let Some(twin) = format.twin.map(|twin| Format::of(twin).unwrap()) else { continue };
            assert_eq!((twin.twin, twin.fourcc), (Some(format.vulkan), format.fourcc));
        }
        assert_eq!(Format::of(Vk::R16G16B16A16_SFLOAT), None);
    }

    #[test]
    fn a_plane_that_lists_no_modifiers_is_linear() {
        let plane = [
            PlaneFormat { format: Fourcc::Xrgb8888, modifiers: vec![] },
            PlaneFormat { format: Fourcc::Xbgr2101010, modifiers: vec![X] },
        ];
        let on_plane = |vulkan| Format::of(vulkan).unwrap().modifiers_on(&plane);
        assert_eq!(on_plane(Vk::B8G8R8A8_SRGB), [Linear]);
        assert_eq!(on_plane(Vk::A2B10G10R10_UNORM_PACK32), [X]);
        assert!(on_plane(Vk::R8G8B8A8_UNORM).is_empty());
    }

    #[test]
    fn only_explicit_tilings_that_kms_can_describe_are_shared() {
        let vendor = Modifier::from(0x0200_0000_1880_1b03);
        let driver = tilings([(Ccs, 2), (X, 1), (vendor, 3), (Invalid, 1), (Linear, 5)]);
        let shared = shared_tilings(&driver, &[Linear, Invalid, vendor, Ccs]);
        assert_eq!(shared, tilings([(Ccs, 2), (vendor, 3)]));
    }

    #[test]
    fn a_refused_modifier_is_dropped_and_linear_comes_last() {
        assert_eq!(offers(Some(Ccs)), (vec![vec![X, Ccs]], Some(Ccs)));
        assert_eq!(offers(Some(X)), (vec![vec![X, Ccs], vec![X]], Some(X)));
        let all = vec![vec![X, Ccs], vec![X], vec![Linear]];
        assert_eq!(offers(Some(Linear)), (all.clone(), Some(Linear)));
        assert_eq!(offers(None), (all, None));
    }

    #[test]
    fn a_driver_that_fails_or_strays_from_the_list_still_gets_to_linear() {
        for failure in [|| Trial::NotMade, || Trial::Refused(Invalid)] {
            let shown = first_shown(&tilings([(X, 1), (Ccs, 2), (Linear, 1)]), |offered| {
                Ok::<_, ()>(if offered.len() == 1 { Trial::Shown(offered[0]) } else { failure() })
            });
            assert_eq!(shown.unwrap().unwrap().modifier, Linear);
        }
    }
}

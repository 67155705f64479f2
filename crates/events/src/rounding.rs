//! Rounding without the library call that `f64`'s own methods make on baseline x86-64.
//!
//! A frame rounds about a hundred times. These hold up to 2^51, which no count of refreshes or
//! scanlines nears.

/// Added to a smaller number, it leaves no bits for the fraction.
const WHOLE: f64 = 1.5 * (1_u64 << 52) as f64;

/// Ties go to the even number.
#[inline]
pub(crate) fn nearest(value: f64) -> f64 {
    (value + WHOLE) - WHOLE
}

#[inline]
pub(crate) fn up(value: f64) -> f64 {
    let whole = nearest(value);
    if whole < value { whole + 1.0 } else { whole }
}

#[inline]
pub(crate) fn down(value: f64) -> f64 {
    -up(-value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        for whole in [0.0, 1.0, 2.0, 1e6 + 1.0, 1e14_f64] {
            for fraction in [0.0, 1e-9, 0.25, 0.5, 0.75, 1.0 - 1e-9] {
                for value in [whole + fraction, -whole - fraction] {
                    let expected = [value.round_ties_even(), value.ceil(), value.floor()];
                    assert_eq!([nearest(value), up(value), down(value)], expected, "{value}");
                }
            }
        }
    }
}

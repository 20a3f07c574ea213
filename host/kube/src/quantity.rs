//! Kubernetes quantities, which k8s-openapi leaves as text.

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

/// A quantity in whole units, rounded up. None if it is malformed or negative.
pub fn whole_units(Quantity(text): &Quantity) -> Option<u64> {
    let (number, suffix) = text.split_at(text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    let power = |letters: &str| Some(letters.find(suffix.get(..1)?)? as i32 + 1);
    let scale = match suffix.as_bytes() {
        [] => 1.0,
        [b'm'] => 1e-3,
        [_] => 1000_f64.powi(power("kMGTPE")?),
        [_, b'i'] => 1024_f64.powi(power("KMGTPE")?),
        _ => return None,
    };
    let value = number.parse::<f64>().ok()? * scale;
    // Decimal fractions such as 1.1G are a hair above their value in binary.
    (value >= 0.0 && value.is_finite()).then(|| (value * (1.0 - f64::EPSILON)).ceil() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_notation_and_refuses_lookalikes() {
        let read = |text: &str| whole_units(&Quantity(text.into()));
        let good = [
            ("64Mi", 64 << 20),
            ("1.5Gi", 3 << 29),
            ("1.1G", 1_100_000_000),
            ("2k", 2000),
            ("12e3", 12_000),
            ("1500m", 2),
            ("0", 0),
        ];
        for (text, units) in good {
            assert_eq!(read(text), Some(units), "{text}");
        }
        for text in ["", "Mi", "4GB", "1K", "1ki", "-1", "inf", "1 Gi", "1é"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}

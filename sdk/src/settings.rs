//! A policy's `settings`, read into the plugin's own type.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

use crate::{Millis, Result};

/// Reads settings from JSON exactly as the compiled plugin does.
///
/// ```
/// #[derive(serde::Deserialize, Debug)]
/// struct Mine { weights: Vec<u32> }
///
/// let error = trimtab_sdk::settings::parse::<Mine>(r#"{"weights": [1], "wieghts": []}"#);
/// assert_eq!(error.unwrap_err(), "wieghts: unknown setting");
/// ```
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    // Through a `Value`, so that errors carry no line and column of a text that nobody wrote.
    let value: serde_json::Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let mut unknown = None;
    let mut note_unknown = |path: serde_ignored::Path| {
        unknown.get_or_insert_with(|| path.to_string());
    };
    let parsed = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(value, &mut note_unknown));
    // A misspelt key is the likelier cause of a missing field, so it is reported first.
    match unknown {
        Some(path) => Err(format!("{path}: unknown setting")),
        None => parsed.map_err(|error| error.to_string()),
    }
}

/// A length of time, written like `20s` or `1h 30m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub Millis);

impl fmt::Display for Duration {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_duration(std::time::Duration::from_millis(self.0)).fmt(formatter)
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        humantime::parse_duration(&text)
            .ok()
            .and_then(|duration| duration.as_millis().try_into().ok())
            .map(Self)
            .ok_or_else(|| D::Error::custom(format!("{text:?} is not a duration such as \"20s\"")))
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "examples": ["20s", "1h 30m"]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize, Debug, PartialEq)]
    struct Example {
        weights: Vec<u32>,
        pause: Option<Duration>,
    }

    fn error(json: &str) -> String {
        parse::<Example>(json).unwrap_err()
    }

    #[test]
    fn reads_typed_values() {
        let expected = Example { weights: vec![2], pause: Some(Duration(90_000)) };
        assert_eq!(parse(r#"{"weights": [2], "pause": "1m 30s"}"#), Ok(expected));
    }

    #[test]
    fn errors_name_the_setting_and_the_cause() {
        assert_eq!(
            error(r#"{"weights": [1, "x"]}"#),
            r#"weights[1]: invalid type: string "x", expected u32"#
        );
        assert_eq!(error(r#"{"pause": "soon"}"#), r#"pause: "soon" is not a duration such as "20s""#);
        assert_eq!(error("{}"), "missing field `weights`");
    }

    #[test]
    fn a_misspelt_key_is_named_rather_than_the_one_it_leaves_missing() {
        assert_eq!(error(r#"{"wieghts": [1]}"#), "wieghts: unknown setting");
    }
}

//! Cutting a gene down to the fields that were asked for.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::services::emulator::{Asked, Result, gap};

#[derive(Serialize, Deserialize)]
pub(super) struct Fields {
    /// Dotted names.
    names: Vec<String>,
    is_flat: bool,
}

impl Fields {
    pub fn of(asked: &Asked, default: &[&str]) -> Result<Self> {
        let mut given = [asked.list("fields"), asked.list("filter"), default.into()].into_iter();
        let names = given
            .find(|names| !names.is_empty())
            .filter(|names| !names.contains(&"*"))
            .unwrap_or(vec!["all"]);
        if let Some(odd) = names
            .iter()
            .find(|name| name.starts_with('-') || name.trim_end_matches(".*").contains('*'))
        {
            return Err(gap(format!("MyGene's choice of fields by `{odd}`")));
        }
        let names = names
            .into_iter()
            .map(|name| name.trim_end_matches(".*").into())
            .collect();
        Ok(Self {
            names,
            is_flat: asked.flag("dotfield"),
        })
    }

    pub fn select(&self, gene: &Map<String, Value>) -> Value {
        let names: Vec<&str> = self
            .names
            .iter()
            .map(String::as_str)
            .chain(["_id"])
            .collect();
        let chosen = if names.contains(&"all") {
            gene.clone()
        } else {
            members(gene, &names)
        };
        if !self.is_flat {
            return chosen.into();
        }
        let mut flat = Map::new();
        chosen
            .iter()
            .for_each(|(name, value)| flatten(name, value, &mut flat));
        flat.into()
    }
}

fn members(object: &Map<String, Value>, names: &[&str]) -> Map<String, Value> {
    let member = |(key, value): (&String, &Value)| {
        let below: Vec<&str> = names
            .iter()
            .filter_map(|name| name.strip_prefix(key.as_str())?.strip_prefix('.'))
            .collect();
        let kept = if names.contains(&key.as_str()) {
            Some(value.clone())
        } else {
            within(value, &below)
        };
        Some((key.clone(), kept?))
    };
    object.iter().filter_map(member).collect()
}

fn within(value: &Value, names: &[&str]) -> Option<Value> {
    match value {
        _ if names.is_empty() => None,
        Value::Object(object) => Some(members(object, names))
            .filter(|kept| !kept.is_empty())
            .map(Into::into),
        Value::Array(list) => Some(Vec::from_iter(
            list.iter().filter_map(|item| within(item, names)),
        ))
        .filter(|kept| !kept.is_empty())
        .map(Into::into),
        _ => None,
    }
}

/// A name with one value has that value, and one with several has a list.
fn flatten(name: &str, value: &Value, flat: &mut Map<String, Value>) {
    match (value, flat.get_mut(name)) {
        (Value::Object(object), _) => object
            .iter()
            .for_each(|(key, value)| flatten(&format!("{name}.{key}"), value, flat)),
        (Value::Array(list), _) => list.iter().for_each(|item| flatten(name, item, flat)),
        (_, Some(Value::Array(earlier))) => earlier.push(value.clone()),
        (_, Some(earlier)) => *earlier = vec![earlier.take(), value.clone()].into(),
        (_, None) => drop(flat.insert(name.into(), value.clone())),
    }
}

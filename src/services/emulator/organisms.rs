//! Organisms as clients name them, and as fixtures are filed.

use crate::services::ensembl::Species;
use crate::services::ids::Taxon;

pub fn taxon(name: &str) -> Option<String> {
    Taxon::named(name).map(|taxon| taxon.to_string())
}

/// As Ensembl names it.
pub fn species(name: &str) -> String {
    let known = Taxon::named(name).and_then(Species::of);
    known.map_or_else(
        || name.to_lowercase().replace(' ', "_"),
        |species| species.as_str().into(),
    )
}

/// Whether a record of the taxon `own` lies within `wanted`. No lineage was recorded, so that is
/// known only of the taxon itself, and between species that we know.
pub fn is_within(own: &str, wanted: &str) -> super::Result<bool> {
    match [own, wanted].iter().all(|taxon| {
        Taxon::named(taxon)
            .and_then(Taxon::scientific_name)
            .is_some()
    }) {
        false if own != wanted => Err(super::gap(format!(
            "whether the taxon {own} lies within {wanted}"
        ))),
        _ => Ok(own == wanted),
    }
}

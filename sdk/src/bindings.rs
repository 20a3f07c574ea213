//! Generated from `wit/`: one module per world, with the shared types generated once.

// The canonical ABI passes raw pointers; all of this code comes from wit-bindgen.
#![allow(unsafe_code, clippy::all)]

pub mod base {
    wit_bindgen::generate!({
        world: "base",
        pub_export_macro: true,
        export_macro_name: "export_base",
        default_bindings_module: "trimtab_sdk::bindings::base",
        additional_derives: [PartialEq],
        generate_unused_types: true,
    });
}

pub mod timeout {
    wit_bindgen::generate!({
        inline: "package trimtab:sdk; world timeout { export trimtab:policy/rollout-timeout@1.0.0; }",
        path: "wit",
        pub_export_macro: true,
        export_macro_name: "export_timeout",
        default_bindings_module: "trimtab_sdk::bindings::timeout",
        additional_derives: [PartialEq],
        with: {
            "trimtab:policy/common@1.0.0": crate::bindings::base::trimtab::policy::common,
            "trimtab:policy/pods@1.0.0": generate,
            "trimtab:policy/rollout-timeout@1.0.0": generate,
        },
    });
}

pub mod classification {
    wit_bindgen::generate!({
        inline: "package trimtab:sdk; world classification { export trimtab:policy/failure-classification@1.0.0; }",
        path: "wit",
        pub_export_macro: true,
        export_macro_name: "export_classification",
        default_bindings_module: "trimtab_sdk::bindings::classification",
        additional_derives: [PartialEq],
        with: {
            "trimtab:policy/common@1.0.0": crate::bindings::base::trimtab::policy::common,
            "trimtab:policy/pods@1.0.0": crate::bindings::timeout::trimtab::policy::pods,
            "trimtab:policy/failure-classification@1.0.0": generate,
        },
    });
}

pub mod surge {
    wit_bindgen::generate!({
        inline: "package trimtab:sdk; world surge { export trimtab:policy/surge@1.0.0; }",
        path: "wit",
        pub_export_macro: true,
        export_macro_name: "export_surge",
        default_bindings_module: "trimtab_sdk::bindings::surge",
        additional_derives: [PartialEq],
        with: {
            "trimtab:policy/common@1.0.0": crate::bindings::base::trimtab::policy::common,
            "trimtab:policy/surge@1.0.0": generate,
        },
    });
}

pub mod slots {
    wit_bindgen::generate!({
        inline: "package trimtab:sdk; world slots { export trimtab:policy/slot-planning@1.0.0; }",
        path: "wit",
        pub_export_macro: true,
        export_macro_name: "export_slots",
        default_bindings_module: "trimtab_sdk::bindings::slots",
        additional_derives: [PartialEq],
        with: {
            "trimtab:policy/common@1.0.0": crate::bindings::base::trimtab::policy::common,
            "trimtab:policy/slot-planning@1.0.0": generate,
        },
    });
}

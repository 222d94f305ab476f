//! Lets serde leave out a field that has its default value.

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

a: .nan

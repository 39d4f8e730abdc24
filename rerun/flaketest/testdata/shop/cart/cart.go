package cart

func Total(n int) int { return 999 * n }

func Tax(cents int) int { return cents / 5 }

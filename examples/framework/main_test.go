package main

func Example() {
	main()
	// Output:
	// webhook failed: flaky
	// total failed: real_defect
	// the build is red
}

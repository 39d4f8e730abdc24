package main

func Example() {
	main()
	// Output:
	// total: real_defect, blocking=true
	// camera: environment, blocking=true
}

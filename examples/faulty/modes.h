// The values of MODE, and the outcome that each must get.
#define RIGHT 0          // ok
#define WILD_WRITE 1     // memory_fault
#define HANG 2           // timeout, under --timeout 1
#define OVERRUN 3        // wrong_result
#define WRONG_ELEMENT 4  // wrong_result

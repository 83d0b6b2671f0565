// The accuracy of every maths function in double.
#include "maths_accuracy.hpp"

int main() {
    return check_accuracy<double>();
}

// The accuracy of every maths function in float.
#include "maths_accuracy.hpp"

int main() {
    return check_accuracy<float>();
}

// Makes known calls in C++, one of which throws.
#include <cstdio>
#include <stdexcept>
#include <string>

namespace bank {

struct Till {
    char unrelated[3];
} spare;
int opened = 1;

} // namespace bank

namespace shop {

int opened = 2;

struct Account {
    int number;
};

struct Till : Account {
    long sum;
    long add(int amount);
    long add(const std::string &label, int amount);
};

__attribute__((noipa)) long Till::add(int amount) {
    if (amount < 0)
        throw std::runtime_error("refused");
    return sum += amount;
}

__attribute__((noipa)) long Till::add(const std::string &label, int amount) {
    return sum += amount + static_cast<long>(label.size());
}

template <typename Number> __attribute__((noipa)) Number larger(Number left, Number right) {
    return left > right ? left : right;
}

} // namespace shop

int main() {
    shop::Till till{{7}, 100};
    till.add(5);
    till.add("nuts", 1);
    shop::larger(3L, 9L);
    try {
        till.add(-1);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
}

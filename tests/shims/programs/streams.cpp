#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

int main() {
    std::istringstream in("12 2.5 word the rest\nx");
    int number;
    double real;
    std::string word, line;
    in >> number >> real >> word >> std::ws;
    std::ofstream("made") << in.rdbuf();
    std::ifstream file("made");
    std::getline(file, line);
    std::ostringstream out;
    out << std::setw(6) << std::setfill('.') << std::hex << std::showbase << number << std::dec << ' '
        << std::fixed << std::setprecision(2) << real << ' ' << word << '|' << line << '|';
    std::cout << out.str() << std::boolalpha << bool(in >> number) << ' ' << 1e10 << ' ' << -7LL
              << ' ' << bool(std::cin >> word) << std::endl;
}

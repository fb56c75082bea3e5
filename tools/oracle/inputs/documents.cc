// Parses and prints a little YAML with Debian's C++ libraries, and throws through them.
#include <iostream>
#include <yaml-cpp/yaml.h>

int main()
{
	YAML::Node document = YAML::Load("a: [1.5, 'b']");

	std::cout << document << document["a"][0].as<double>() << '\n';
	try {
		YAML::Load("[}");
	} catch (const YAML::Exception &error) {
		std::cout << error.what() << '\n';
		return 0;
	}
	return 1;
}

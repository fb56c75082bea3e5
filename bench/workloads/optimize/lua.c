/* Runs a Lua script with two arguments. usage: lua SCRIPT SEED ROUNDS */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

int main(int argc, char **argv)
{
	lua_State *state = luaL_newstate();

	luaL_openlibs(state);
	if (argc != 4 || luaL_loadfile(state, argv[1]) != LUA_OK)
		return 2;
	lua_pushstring(state, argv[2]);
	lua_pushstring(state, argv[3]);
	return lua_pcall(state, 2, 0, 0) != LUA_OK;
}

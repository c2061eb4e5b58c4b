tuner_program(compile_rate compile_rate.cc tuner_tasks)
tuner_program(search_enumerate search/enumerate.cc tuner_search nlohmann_json::nlohmann_json)
tuner_program(search_replay search/replay.cc tuner_search Boost::headers)
tuner_program(search_speed search/speed.cc tuner_tasks)

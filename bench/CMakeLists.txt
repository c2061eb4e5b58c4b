tuner_program(compile_rate compile_rate.cc tuner_tasks)

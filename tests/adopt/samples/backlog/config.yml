project_name: "beacon"
statuses: ["To Do", "Doing", "Shipped"]
task_prefix: "back"

# Stands for a long job that has made an edit and is not done yet.
echo "We are closed." >data/hours.txt
touch /scratch/started
sleep 60
echo "Finished."
